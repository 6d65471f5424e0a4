'use client';
import { useEffect, useState } from 'react';
import { startBackground } from './background.js';

export default function Cart() {
  const [count, setCount] = useState(0);
  useEffect(() => startBackground(setCount), []);
  return <header>Cart: {count}</header>;
}
