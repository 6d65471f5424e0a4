// Takes over every request at once, and has a page of its own for when the network fails.
const offline = () => new Response('<h1 class="title">Offline</h1>', { headers: { 'Content-Type': 'text/html' } });

addEventListener('install', () => skipWaiting());
addEventListener('activate', event => event.waitUntil(clients.claim()));
addEventListener('fetch', event => {
  const answer = fetch(event.request);
  event.respondWith(event.request.mode === 'navigate' ? answer.catch(offline) : answer);
});
