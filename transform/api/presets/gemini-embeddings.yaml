# Embeddings from Google's Gemini API.
with:
  model: gemini-embedding-001
  task: null          # such as RETRIEVAL_DOCUMENT
  dimensions: null
vendor: {hosts: [generativelanguage.googleapis.com]}
url: "https://generativelanguage.googleapis.com/v1beta/models/{{with.model}}:batchEmbedContents"
auth: {header: x-goog-api-key, value: "${GEMINI_API_KEY}"}
body: {requests: "{{inputs}}"}
batch:
  size: 100
  results: embeddings
  item:
    model: "models/{{with.model}}"
    content: {parts: [{text: "{{input}}"}]}
    taskType: "{{with.task}}"
    outputDimensionality: "{{with.dimensions}}"
    embedContentConfig: {autoTruncate: false}
result: values
# Gemini is reported to cut an input at 2,048 tokens without a word, whatever
# autoTruncate says. A token is at least a byte, so this much is never cut.
max_input_bytes: 2040
usage: {input_tokens: usageMetadata.promptTokenCount}
errors:
  - {status: 429, path: "error.details.#.violations.#.quotaId", match: PerDay, reason: quota}
  - {status: 400, path: error.status, equals: FAILED_PRECONDITION, reason: quota}
  - {status: 400, match: [API_KEY_INVALID, API key not valid], reason: auth}
  - {status: 400, path: error.message, match: [at most 100 requests, exceeds the maximum number of tokens, payload size exceeds], reason: too_large}
  - {status: 429, wait: "error.details.#(retryDelay).retryDelay", reason: rate_limit}
