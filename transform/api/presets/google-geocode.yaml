# Coordinates from Google's Geocoding API. Its terms let you keep them for 30 days.
with:
  language: null
  region: null
  components: null    # such as country:JP
vendor: {hosts: [maps.googleapis.com]}
url: https://maps.googleapis.com/maps/api/geocode/json
auth: {query: key, value: "${GOOGLE_MAPS_API_KEY}"}
query:
  address: "{{input}}"
  language: "{{with.language}}"
  region: "{{with.region}}"
  components: "{{with.components}}"
result: 'results.0.{"lat":geometry.location.lat,"lon":geometry.location.lng,"address":formatted_address,"precision":geometry.location_type,"partial":partial_match,place_id}'
ttl: 30d
errors:
  - {path: status, equals: ZERO_RESULTS, reason: no_result}
  - {path: status, equals: OVER_DAILY_LIMIT, reason: quota}
  - {path: status, equals: REQUEST_DENIED, reason: auth}
  - {path: error_message, match: [daily request quota, daily quota, per day], reason: quota}
  - {path: status, equals: OVER_QUERY_LIMIT, reason: rate_limit}
  - {status: 200, path: status, equals: INVALID_REQUEST, reason: unusable}
  - {status: 200, path: results.0.geometry.location.lat, absent: true, reason: api_error}
