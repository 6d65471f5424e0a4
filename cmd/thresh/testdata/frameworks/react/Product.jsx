import { use } from 'react';
import Details from '../shared/Details.jsx';

// React keeps the skeleton until a style sheet with a precedence has loaded.
export default function Product({ number, answer }) {
  return (
    <>
      <link rel="stylesheet" href="/assets/product.css" precedence="route" />
      <Details number={number} known={use(answer)} />
    </>
  );
}
