'use client';
import { startTransition, useEffect, useRef, useState } from 'react';
import { isFinal, loadDelivery, loadOffer, placeholders } from './api.js';

export default function Details({ number, known }) {
  const [product, setProduct] = useState({ ...placeholders, ...known });
  const delivery = useRef();
  useEffect(() => {
    const update = values => startTransition(() => setProduct(old => ({ ...old, ...values })));
    loadOffer(number, update);
    loadDelivery(number, delivery.current, update);
  }, [number]);
  return (
    <main>
      <h1 className="title">{product.title}</h1>
      <p className="price">{product.price}</p>
      <p className="sku">{product.sku}</p>
      <p className="stock">{product.stock}</p>
      <div className="gallery" />
      <p className="delivery" ref={delivery}>{product.delivery}</p>
      {isFinal(product) && <i id="ready" />}
    </main>
  );
}
