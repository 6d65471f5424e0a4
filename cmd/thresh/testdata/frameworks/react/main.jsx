import { lazy, Suspense } from 'react';
import { createRoot } from 'react-dom/client';
import { get } from '../shared/api.js';
import Cart from '../shared/Cart.jsx';
import Skeleton from '../shared/Skeleton.jsx';

const List = lazy(() => import('./List.jsx'));
const Product = lazy(() => import('./Product.jsx'));
const [, route, number] = location.pathname.split('/');
const answer = get(`${route}/${number}`);

createRoot(document.getElementById('app')).render(
  <>
    <Cart />
    {route === 'list' ? (
      <Suspense fallback={<h1>Products</h1>}><List answer={answer} /></Suspense>
    ) : (
      <Suspense fallback={<Skeleton number={number} />}><Product number={number} answer={answer} /></Suspense>
    )}
  </>,
);
