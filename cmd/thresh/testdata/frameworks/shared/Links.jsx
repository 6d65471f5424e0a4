export default function Links({ list, Link = 'a' }) {
  return (
    <main>
      {list.items.map(number => <Link key={number} className="item" href={`/item/${number}`}>Product {number}</Link>)}
      {list.next && <Link className="page" href={`/list/${list.next}`}>Next</Link>}
      <i id="ready" />
    </main>
  );
}
