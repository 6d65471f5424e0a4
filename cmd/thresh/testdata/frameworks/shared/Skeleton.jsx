import { placeholders } from './api.js';

export default function Skeleton({ number }) {
  return (
    <main className="skeleton">
      <h1 className="title">Product {number}</h1>
      <p className="price">{placeholders.price}</p>
    </main>
  );
}
