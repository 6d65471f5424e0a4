// Runs in each document before its own scripts. It notes how the page's requests for data
// fare, which needs no Network domain; judging them is done in Go.
(() => {
  if (window !== top) return;
  const { URL, URLSearchParams, FormData, Headers, Request, JSON: { parse, stringify }, Date: { now } } = window;
  const { begin: beginWork, end: endWork, during, hash, kindOf, wrap } = __threshWork;
  const MOST_UNREPORTED = 2000, SMALL_ANSWER = 16384;
  const unreported = new Set(), ignored = new WeakSet(), works = new WeakMap();
  let count = 0;

  const quietly = work => { try { return work(); } catch { return undefined; } };

  const bustsCache = (name, value) => /^(_|draw|no_?cache|cache_?bust(er)?)$/i.test(name)
    || /^0\.\d{8,}$/.test(value)
    || Math.abs(value - now()) < 1000;
  function textOf(body) {
    if (body instanceof FormData) return String(new URLSearchParams(body));
    return typeof body === 'string' || body instanceof URLSearchParams ? String(body) : '';
  }

  function begin(method, address, body) {
    const url = new URL(address, document.baseURI);
    if (!/^https?:$/.test(url.protocol) || unreported.size >= MOST_UNREPORTED) return undefined;
    const query = [...url.searchParams].filter(([name, value]) => !bustsCache(name, value));
    const entry = {
      number: ++count,
      method: String(method).toUpperCase(),
      host: url.host,
      path: url.pathname.slice(0, 1000),
      variant: hash(stringify([query, textOf(body)])),
      began: now(),
      outcome: 'pending',
      status: 0,
    };
    entry.kind = kindOf(entry.method, url);
    works.set(entry, beginWork('request', entry.kind));
    unreported.add(entry);
    return entry;
  }
  function end(entry, outcome, status = 0) {
    if (!entry) return;
    endWork(works.get(entry));
    entry.outcome = outcome;
    entry.status = status;
    if (!ignored.has(entry)) unreported.add(entry);
  }
  // A router fetches other pages ahead. How those fare says nothing of this one.
  const isPrefetch = headers => [...new Headers(headers)].some(([name, value]) =>
    /prefetch/.test(name) || /purpose$/.test(name) && /prefetch/.test(value));
  function ignore(entry) {
    ignored.add(entry);
    unreported.delete(entry);
  }

  const isFilled = value => typeof value === 'object' && value !== null && Object.keys(value).length > 0;
  function isError(answer) {
    if (!answer?.error && !answer?.errors) return false;
    const { error, errors, ...rest } = answer;
    const says = value => typeof value === 'object' ? isFilled(value) : Boolean(value);
    if (!says(error) && !says(errors)) return false;
    return !Object.values(rest).some(isFilled) && stringify(answer).length <= SMALL_ANSWER;
  }

  // The page gets the derived promise, so a rejection goes unhandled only if it would have anyway.
  const entryOf = new WeakMap();
  wrap(window, 'fetch', (fetch, self, args) => {
    const [input, init] = args;
    const request = input instanceof Request ? input : undefined;
    const entry = quietly(() => begin(init?.method ?? request?.method ?? 'GET', request?.url ?? input, init?.body));
    if (entry && quietly(() => isPrefetch(init?.headers ?? request?.headers))) ignore(entry);
    const failed = error => {
      if (error?.name === 'TimeoutError') end(entry, 'timeout');
      else end(entry, (init?.signal ?? request?.signal)?.aborted ? 'aborted' : 'broken');
      throw error;
    };
    const answered = response => {
      if (entry) entry.html = /html/.test(response.headers.get('Content-Type'));
      end(entry, 'answered', response.status);
      entryOf.set(response, entry);
      return response;
    };
    return fetch.apply(self, args).then(answered, failed);
  });
  // An answer that the page never reads is over with its headers. Reading it is more of the same work.
  function moreOf(entry) {
    heed(entry);
    return beginWork('request', entry.kind, works.get(entry));
  }
  const heed = entry => { if (entry) works.get(entry).tally.isHeeded = true; };
  for (const name of ['ok', 'status', 'headers']) {
    const property = Object.getOwnPropertyDescriptor(Response.prototype, name);
    const get = function () { heed(entryOf.get(this)); return property.get.call(this); };
    Object.defineProperty(Response.prototype, name, { ...property, get });
  }
  const reading = (read, self, args) => {
    const entry = entryOf.get(self), promise = read.apply(self, args);
    return entry ? during(promise, moreOf(entry)) : promise;
  };
  for (const name of ['json', 'text', 'arrayBuffer', 'blob', 'bytes', 'formData']) {
    wrap(Response.prototype, name, reading);
  }
  const handOn = (derive, self, args) => {
    const derived = derive.apply(self, args), entry = entryOf.get(self);
    if (entry) for (const part of [derived].flat()) entryOf.set(part, entry);
    return derived;
  };
  wrap(Response.prototype, 'clone', handOn);
  const body = Object.getOwnPropertyDescriptor(Response.prototype, 'body');
  let wrapStreams = () => {
    wrapStreams = () => {};
    for (const name of ['getReader', 'pipeThrough', 'tee', 'values', Symbol.asyncIterator]) {
      wrap(ReadableStream.prototype, name, handOn);
    }
    wrap(ReadableStream.prototype, 'pipeTo', reading);
    wrap(ReadableStreamDefaultReader.prototype, 'read', reading);
    wrap(Object.getPrototypeOf(new ReadableStream().values()), 'next', reading);
  };
  Object.defineProperty(Response.prototype, 'body', { ...body, get() {
    const stream = body.get.call(this);
    wrapStreams();
    if (stream && entryOf.get(this)) entryOf.set(stream, entryOf.get(this));
    return stream;
  } });
  wrap(Response.prototype, 'json', (json, response, args) => {
    const entry = entryOf.get(response);
    if (entry?.status !== 200 || response.bodyUsed) return json.apply(response, args);
    const failed = error => {
      if (error?.name === 'TypeError') end(entry, 'broken');
      if (error?.name === 'SyntaxError' && response.headers.get('Content-Length') !== '0') end(entry, 'garbled');
      throw error;
    };
    const parsed = answer => {
      entry.html = false; // whatever its type says
      if (quietly(() => isError(answer))) end(entry, 'error');
      else end(entry, 'answered', 200);
      return answer;
    };
    return json.apply(response, args).then(parsed, failed);
  });

  function answerOf(xhr) {
    if (xhr.responseType === 'json') return xhr.response;
    const text = xhr.response;
    return typeof text === 'string' && text.length <= SMALL_ANSWER && text.includes('"error') ? parse(text) : null;
  }
  const textIn = xhr => typeof xhr.response === 'string' ? xhr.response : '';
  const isCutShort = xhr => /json/.test(xhr.getResponseHeader('Content-Type'))
    && /^\s*[{[]/.test(textIn(xhr)) && !/[}\]]\s*$/.test(textIn(xhr).slice(-64));
  // An XMLHttpRequest can be opened again, even from its own handlers, so its end is noted on that too.
  const calls = new WeakMap();
  function finish(xhr, outcome) {
    const call = calls.get(xhr);
    if (call?.entry?.outcome !== 'pending') return;
    call.entry.html = /^\s*</.test(textIn(xhr));
    if (xhr.readyState !== XMLHttpRequest.DONE || xhr.status === 0) end(call.entry, outcome);
    else if (xhr.status === 200 && quietly(() => isError(answerOf(xhr)))) end(call.entry, 'error');
    else if (xhr.status === 200 && isCutShort(xhr)) end(call.entry, 'garbled');
    else end(call.entry, 'answered', xhr.status);
  }
  const outcomes = { load: 'answered', error: 'broken', timeout: 'timeout', abort: 'aborted' };
  function onEnd(event) {
    if (this.readyState !== XMLHttpRequest.OPENED) finish(this, outcomes[event.type]);
  }
  wrap(XMLHttpRequest.prototype, 'open', (open, xhr, args) => {
    finish(xhr, 'aborted');
    open.apply(xhr, args);
    calls.set(xhr, { method: args[0], address: args[1] });
    for (const type of Object.keys(outcomes)) xhr.addEventListener(type, onEnd);
  });
  wrap(XMLHttpRequest.prototype, 'send', (send, xhr, args) => {
    const call = calls.get(xhr);
    if (call) call.entry ??= quietly(() => begin(call.method, call.address, args[0]));
    heed(call?.entry);
    try {
      send.apply(xhr, args);
    } catch (error) {
      if (error?.name === 'NetworkError') finish(xhr, 'broken');
      else if (call?.entry) endWork(works.get(call.entry));
      throw error;
    }
  });

  // The report holds what has changed since the last, and whatever is still pending.
  function report() {
    const entries = [...unreported];
    for (const entry of entries) if (entry.outcome !== 'pending') unreported.delete(entry);
    return entries.map(entry => ({ ...entry, age: now() - entry.began }));
  }
  Object.defineProperty(window, '__threshRequests', { value: report });
})();
