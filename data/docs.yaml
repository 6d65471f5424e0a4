# A documentation site as a chatbot's knowledge base.
collect:
  sitemap: "${SITE:-https://docs.example}/robots.txt"    # which names the sitemaps
  exclude: ['/v\d+/', /ja/]    # old versions and other languages
  render: auto
  pages:
    article:
      skip_unchanged: 30d    # while the sitemap's date is the same
      fields:
        title: h1
        body: {main: true, format: markdown, without: .feedback}

transform:
  steps:
    - name: chunks    # chunks.jsonl then lists what to upsert and delete
      input: body
      chunk: {size: 2000, overlap: 200}
      preset: openai-embeddings
