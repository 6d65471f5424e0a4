const search = document.getElementById('search');
search?.addEventListener('input', () => {
  const words = search.value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const row of document.querySelectorAll('#sample tbody tr')) {
    const text = [...row.cells].map(cell => cell.textContent).join(' ').toLowerCase();
    row.hidden = !words.every(word => text.includes(word));
    shown += !row.hidden;
  }
  document.getElementById('shown').textContent = search.value ? `${shown} match` : '';
});
