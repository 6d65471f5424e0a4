# Coordinates of Japanese addresses from the Geospatial Information Authority of Japan.
# A match may be only a block or a town's centre: compare the address that comes back.
url: https://msearch.gsi.go.jp/address-search/AddressSearch
query: {q: "{{input}}"}
result: '0.{"lat":geometry.coordinates.1,"lon":geometry.coordinates.0,"address":properties.title}'
pace: 1s
concurrency: 1
errors:
  - {status: 200, equals: "[]", reason: no_result}
  - {status: 200, path: 0.geometry.coordinates.1, absent: true, reason: api_error}
