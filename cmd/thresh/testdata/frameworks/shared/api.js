// What the three shops ask of the server.
export const placeholders = { sku: '', price: '$0.00', stock: 'Checking…', delivery: 'Loading…' };

export const isQuiet = () => document.documentElement.dataset.quiet === 'true';

export const isFinal = product => ['sku', 'price', 'stock'].every(name => product[name] !== placeholders[name]);

export async function get(path) {
  const response = await fetch(`/api/${path}`);
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.json();
}

// loadOffer gives update the price, and the stock from a stream that stays open.
export function loadOffer(number, update) {
  get(`price/${number}`).then(update);
  if (isQuiet()) return;
  const stream = new EventSource(`/api/stock/${number}`);
  stream.onmessage = ({ data }) => update({ stock: data });
}

// loadDelivery gives update the delivery time once element has come into view.
export function loadDelivery(number, element, update) {
  const observer = new IntersectionObserver(entries => {
    if (!entries.some(entry => entry.isIntersecting)) return;
    observer.disconnect();
    get(`delivery/${number}`).then(update);
  });
  observer.observe(element);
}
