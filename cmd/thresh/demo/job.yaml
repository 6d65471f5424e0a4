# A thresh job. Try it on one page with `thresh try`, then `thresh run` it.

collect:
  start: ORIGIN/LIST/1    # of the first page type below
  render: RENDER    # or http, which is far faster, or auto
  pace: 100ms    # between pages; remove this line, for the polite 1s, on a real site
  pages:
    list:
      follow:    # page type: CSS selector of its links
        list: a.next
        product: .card a
    product:
      wait: h1    # read the page as soon as this is there
      id: sku    # what makes it the same item tomorrow
      fields:
        sku: {label: SKU}    # the cell beside this heading
        title: h1
        price: {css: .price, type: number}
        tags: {css: .tag, all: true}
        size: {label: Size}

transform:
  budget: {requests: 500}    # a hard cap on a day
  steps:
    - name: metric    # the member that this adds to each item
      input: size
      url: ORIGIN/api/metric
      # auth: {bearer: "${API_KEY}"}
      body: {text: "{{input}}"}
      result: text
      price: {per_request: 0.001}    # for --dry-run and the report

    # A paid API takes a few lines; `thresh presets` lists them.
    # - name: vector
    #   input: "{{title}}: {{metric}}"
    #   preset: openai-embeddings

# notify: "${WEBHOOK_URL}"    # told when a run needs a person
