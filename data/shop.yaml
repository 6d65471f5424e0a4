# A JavaScript shop behind a login, translated and then embedded.
collect:
  start: "${SITE:-https://shop.example}/catalogue"
  locale: de-DE    # pins the shop's currency, and reads 1.299,00 €
  browser: {timezone: Europe/Berlin}
  login:
    url: "${SITE:-https://shop.example}/login"
    actions:
      - {click: "#accept-cookies", optional: true}
      - {fill: "#email", value: "${SHOP_USER}"}
      - {fill: "#password", value: "${SHOP_PASSWORD}"}
      - click: button[type=submit]
    check: a.logout    # guests see other prices, so every page is checked
  pages:
    catalogue:
      scroll: {more: button.more}
      follow: {product: .tile a}
    product:
      wait: h1
      id: sku
      fields:
        sku: {css: 'script[type="application/ld+json"]', json: sku, required: true}
        title: h1
        price: {css: shop-price .amount, type: number}    # inside a shadow root
        image: {css: img.photo, attr: [data-src, src]}
        description: {css: "#__NEXT_DATA__", json: props.product.description}
        stock: {xhr: /api/stock, json: count}

transform:
  budget: {cost: 5}
  steps:
    - name: english    # a change of price or stock costs nothing
      input: "{{title}}: {{description}}"
      preset: deepl
      with: {target_lang: EN-US}
      price: {per_million_characters: 25}    # use your own plan's prices
    - name: vector
      input: english
      preset: openai-embeddings
      price: {per_million_input_tokens: 0.02}
