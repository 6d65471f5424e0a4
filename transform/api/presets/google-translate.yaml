# Translation by Google Cloud Translation (v2).
with:
  target: required    # such as en, de or ja
  source: null
vendor: {hosts: [translation.googleapis.com, translate.googleapis.com]}
url: https://translation.googleapis.com/language/translate/v2
auth: {query: key, value: "${GOOGLE_API_KEY}"}
body:
  q: "{{inputs}}"
  target: "{{with.target}}"
  source: "{{with.source}}"
  format: text        # the default, html, answers with entities
batch: {size: 128, bytes: 100000, results: data.translations}
result: translatedText
errors:
  - {status: 403, match: [Daily Limit Exceeded, dailyLimitExceeded], reason: quota}
  - {status: 403, match: [Rate Limit Exceeded, rateLimitExceeded], reason: rate_limit}
  - {status: 400, match: [API_KEY_INVALID, API key not valid], reason: auth}
  - {status: 400, match: [Too many text segments, Text is too long, Text too long, payload size exceeds], reason: too_large}
