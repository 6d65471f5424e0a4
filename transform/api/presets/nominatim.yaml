# Coordinates from a Nominatim server, which you name in url.
# Before you use the public one, read its usage policy: for recurring jobs it
# allows 4 requests a minute (pace: 15s), and it discourages bulk use.
with:
  user_agent: thresh  # the public server wants your application's own name
  email: null
  language: null
  countrycodes: null
url: /search
headers: {User-Agent: "{{with.user_agent}}"}
query:
  q: "{{input}}"
  format: jsonv2
  limit: 1
  email: "{{with.email}}"
  accept-language: "{{with.language}}"
  countrycodes: "{{with.countrycodes}}"
result: '0.{"lat":lat.@fromstr,"lon":lon.@fromstr,"address":display_name,"precision":addresstype,licence}'
pace: 1s
concurrency: 1
errors:
  - {status: 200, equals: "[]", reason: no_result}
  - {status: 200, path: 0.lat, absent: true, reason: api_error}
