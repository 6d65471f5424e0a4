# Translation by a LibreTranslate server.
with:
  target: required    # such as en, de or ja
  source: auto
url: http://localhost:5000/translate
auth: {body: api_key, value: "${LIBRETRANSLATE_API_KEY:-}"}
# No batch: auto detects one language for all of a batch, and each text counts as a request anyway.
body:
  q: "{{input}}"
  source: "{{with.source}}"
  target: "{{with.target}}"
  format: text
result: translatedText
# It limits by the minute, sends no Retry-After, and counts each 429 toward a ban.
concurrency: 1
backoff: 75s
errors:
  - {status: [400, 403], path: error, match: API key, reason: auth}
  - {status: 400, path: error, match: exceeds text limit, reason: too_large}
  - {status: 403, path: error, match: Too many request, reason: quota}
