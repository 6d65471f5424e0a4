# Each kind of step whose stored names must never change. No request is sent to any of these.
steps:
  - {name: post, input: text, url: "http://API.test:8080/v1", body: {text: "{{ input }}", n: 1.50}, result: a.b}
  - name: get
    input: text
    url: "https://user:pass@api.test/a b/{{input}}?z=1&in={{input}}"
    query: {q: "<{{input}}>", A: b c}
    headers: {x-mode: "m {{input}}", Accept: text/json, X-Api-Key: left-out}
    auth: {query: key, value: left-out}
    errors: [{status: [400, 404], path: e, match: <x>, equals: y, absent: true, wait: w, reason: unusable}]
  - name: batched
    input: text
    url: http://api.test
    method: put
    body: {all: "{{inputs}}"}
    batch: {results: data, index: i, item: {t: "{{input}}"}}
    schema: {type: object}
  - {name: repeated, input: text, url: "http://api.test/", query: {q: "{{inputs}}"}, batch: {size: 2}}
  - {name: chunked, input: text, url: "http://api.test/{{input}}", chunk: {size: 9, overlap: 2}}
  - name: secrets
    input: text
    url: "http://api.test/${GOLDEN_TOKEN}/x?t=${GOLDEN_TOKEN}"
    query: {key: "${GOLDEN_TOKEN}"}
    headers: {X-Licence: "v1 ${GOLDEN_TOKEN}"}
    body: {text: "{{input}}", password: "${GOLDEN_TOKEN}"}
  - {name: anthropic, input: text, preset: anthropic, with: {model: m, system: s, schema: {properties: {a: {enum: [b]}}}}}
  - {name: deepl, input: text, preset: deepl, with: {target_lang: DE}}
  - {name: gemini-embeddings, input: text, preset: gemini-embeddings}
  - {name: google-geocode, input: text, preset: google-geocode, with: {region: jp}}
  - {name: google-translate, input: text, preset: google-translate, with: {target: de}}
  - {name: gsi, input: text, preset: gsi}
  - {name: libretranslate, input: text, preset: libretranslate, with: {target: de}}
  - {name: nominatim, input: text, preset: nominatim, url: "http://api.test/"}
  - {name: ollama-embeddings, input: text, preset: ollama-embeddings, with: {model: m}}
  - {name: openai-chat, input: text, preset: openai-chat, with: {model: m, schema: {enum: [a]}}}
  - {name: openai-embeddings, input: text, preset: openai-embeddings}
  - name: compatible
    input: text
    preset: openai-chat
    url: http://api.test/openai/v1
    with: {model: m}
    errors: [{status: 418, reason: quota}]
  - name: overridden
    input: text
    preset: openai-chat
    url: http://api.test
    with: {model: m}
    body: {max_completion_tokens: null, max_tokens: 9}
    result: choices.0
    errors: {status: 418, reason: quota}
