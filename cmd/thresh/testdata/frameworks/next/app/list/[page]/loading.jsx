export default function Loading() {
  return <h1>Products</h1>;
}
