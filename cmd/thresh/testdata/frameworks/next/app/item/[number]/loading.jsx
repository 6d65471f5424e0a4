'use client';
import { useParams } from 'next/navigation';
import Skeleton from '../../../../shared/Skeleton.jsx';

export default function Loading() {
  return <Skeleton number={useParams().number} />;
}
