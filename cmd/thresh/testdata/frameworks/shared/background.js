// The work that never ends and changes no field.
import { get, isQuiet } from './api.js';

async function pollCart(show) {
  const { count } = await get('cart');
  show(count);
  setTimeout(pollCart, 1000, show);
}

export function startBackground(showCart) {
  if (isQuiet()) return;
  navigator.serviceWorker?.register('/service-worker.js');
  new Worker('/assets/worker.js').postMessage(location.pathname);
  pollCart(showCart);
  get('notifications');
}
