# Japanese rental listings: a record for each room, with coordinates.
collect:
  start: "${SITE:-https://listings.example}/search?ward={新宿区,渋谷区}"
  render: http
  charset: shift_jis    # also encodes the wards above as the site's own form would
  locale: ja-JP
  pages:
    results:
      follow:
        results: .pager a.next
        room:
          each: .building tr.room    # one building card holds several rooms
          css: a.detail
          fields:
            building: {from: .building, css: h2}
            address: {from: .building, css: .address, normalize: true}
            rent: {css: .rent, type: number, required: true}    # 8.5万円 is 85000
            deposit: {css: .deposit, type: number, map: {"-": null}}
    room:
      skip_unchanged: 7d    # while its row in the list is the same
      fields:
        id: {url: path, regex: 'room-(\d+)'}
        area: {label: 専有面積, type: number}
        age: {label: 築年数, type: number, map: {新築: 0}}
        updated: {label: 情報更新日, type: date}

transform:
  steps:
    - name: place    # twenty rooms at one address cost one call
      input: address
      preset: gsi
