// Runs in each document before its own scripts, and gives each storage a login's entries once:
// what the page makes of them afterwards is newer.
(origin, versionKey, version, sessionEntries, localEntries) => {
  if (location.origin !== origin) return;
  for (const [storage, entries] of [[sessionStorage, sessionEntries], [localStorage, localEntries]]) {
    if (Number(storage.getItem(versionKey)) >= version) continue;
    storage.clear();
    storage.setItem(versionKey, version);
    for (const [key, value] of Object.entries(entries)) storage.setItem(key, value);
  }
  // A page that empties its storage must not get the old entries back.
  Storage.prototype.clear = new Proxy(Storage.prototype.clear, {
    apply(clear, storage) {
      const given = storage.getItem(versionKey) ?? version;
      clear.call(storage);
      storage.setItem(versionKey, given);
    },
  });
}
