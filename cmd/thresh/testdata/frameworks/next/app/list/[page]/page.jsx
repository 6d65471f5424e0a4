import Link from 'next/link';
import Links from '../../../../shared/Links.jsx';
import { get } from '../../api.js';

export default async function Page({ params }) {
  const { page } = await params;
  return <><h1>Products</h1><Links list={await get(`list/${page}`)} Link={Link} /></>;
}
