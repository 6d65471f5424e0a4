# Embeddings from an Ollama server.
with:
  model: required
  dimensions: null
url: http://localhost:11434/api/embed
auth: {bearer: "${OLLAMA_API_KEY:-}"}
body:
  model: "{{with.model}}"
  input: "{{inputs}}"
  truncate: false     # Ollama cuts long input unless told not to
  dimensions: "{{with.dimensions}}"
batch: {size: 32, results: embeddings}
pace: 0
concurrency: 2
timeout: 5m
usage: {input_tokens: prompt_eval_count}
errors:
  - {status: [400, 500], path: error, match: [exceeds the context length, exceeds maximum context length], reason: too_large}
  - {status: 503, reason: rate_limit}
