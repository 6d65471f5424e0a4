import { use } from 'react';
import Links from '../shared/Links.jsx';

export default function List({ answer }) {
  return <><h1>Products</h1><Links list={use(answer)} /></>;
}
