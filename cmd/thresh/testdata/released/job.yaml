# The job that made the data folder beside it. Its hosts are reached through a proxy on loopback.
collect:
  start: http://shop.test/list/1
  render: http
  pace: 0
  concurrency: 1
  locale: en-US
  pages:
    list:
      follow: {list: a.next, item: .card a}
    item:
      wait: h1
      fields: {title: h1, price: {css: .price, type: number}}
transform:
  steps:
    - name: plain
      input: title
      url: http://api.test/plain
      query: {key: "${SHOP_API_KEY}"}
      body: {text: "{{input}}"}
      result: result
      errors: [{status: 404, reason: no_result}]
      ttl: 36500d
      pace: 0
    - name: batched
      input: "{{title}} at {{price}}"
      url: http://api.test/batched
      body: {text: "{{inputs}}"}
      batch: {size: 4, results: data, index: index}
      result: result
      pace: 0
    - name: chunked
      input: "First, {{title}}. Then {{price}} more."
      url: http://api.test/chunked
      body: {text: "{{input}}"}
      chunk: {size: 20}
      result: result
      pace: 0
    - name: german
      input: title
      preset: deepl
      url: http://api.test
      key: deepl-key-0123
      with: {target_lang: DE}
      pace: 0
    - name: chat
      input: german
      preset: openai-chat
      url: http://api.test
      key: openai-key-0123
      with: {model: m, system: Describe it.}
      errors: [{status: 418, match: teapot, reason: quota}]
      pace: 0
