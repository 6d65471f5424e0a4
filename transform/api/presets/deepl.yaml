# Translation by DeepL. A key that ends in :fx goes to the free API.
with:
  target_lang: required   # such as EN-US, DE or JA
  source_lang: null
  formality: null
  glossary_id: null
  context: null
vendor: {hosts: [api.deepl.com, "api-*.deepl.com"]}
url: https://api.deepl.com/v2/translate
auth:
  header: Authorization
  prefix: "DeepL-Auth-Key "
  value: "${DEEPL_AUTH_KEY}"
  hosts: {":fx": api-free.deepl.com}
body:
  text: "{{inputs}}"
  target_lang: "{{with.target_lang}}"
  source_lang: "{{with.source_lang}}"
  formality: "{{with.formality}}"
  glossary_id: "{{with.glossary_id}}"
  context: "{{with.context}}"
  show_billed_characters: true
batch: {size: 50, bytes: 130000, results: translations}
result: text
usage: {characters: "translations.#.billed_characters"}
errors:
  - {status: 456, reason: quota}
  - {status: 529, reason: rate_limit}
