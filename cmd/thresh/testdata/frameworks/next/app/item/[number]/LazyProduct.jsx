'use client';
import dynamic from 'next/dynamic';
import Loading from './loading.jsx';

// Only a client component's dynamic import is split into a chunk.
export default dynamic(() => import('./Product.jsx'), { loading: Loading });
