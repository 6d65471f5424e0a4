import { get } from '../../api.js';
import LazyProduct from './LazyProduct.jsx';

export default async function Page({ params }) {
  const { number } = await params;
  return <LazyProduct number={number} known={await get(`item/${number}`)} />;
}
