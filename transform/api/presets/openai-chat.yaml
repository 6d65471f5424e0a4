# Text or structured answers from OpenAI, or from any compatible server through url.
with:
  model: required
  system: null
  prompt: "{{input}}"
  schema: null        # a JSON Schema; the result is then JSON that meets it
  strict: true        # OpenAI then wants every property required, and additionalProperties: false
  max_tokens: 4096    # counts reasoning too
  temperature: null
url: https://api.openai.com/v1/chat/completions
auth: {bearer: "${OPENAI_API_KEY}"}
body:
  model: "{{with.model}}"
  messages:
    - {"{{if}}": system, role: system, content: "{{with.system}}"}
    - {role: user, content: "{{with.prompt}}"}
  max_completion_tokens: "{{with.max_tokens}}"
  temperature: "{{with.temperature}}"
  response_format:
    "{{if}}": schema
    type: json_schema
    json_schema: {name: answer, strict: "{{with.strict}}", schema: "{{with.schema}}"}
result: choices.0.message.content
schema: "{{with.schema}}"
timeout: 5m
errors:
  - {path: error.type, equals: insufficient_quota, reason: quota}
  - {path: error.code, match: [insufficient_quota, credit_balance_exhausted, spend_limit_exceeded, usage_limit_exceeded], reason: quota}
  - {status: 429, path: error.message, match: request too large, reason: too_large}
  - {status: 400, match: [context_length_exceeded, maximum context length, exceed the configured limit, string_above_max_length, exceed_context_size_error], reason: too_large}
  - {status: 200, path: choices.0.message.refusal, reason: unusable}
  - {status: 200, path: choices.0.finish_reason, equals: [length, content_filter], reason: unusable}
  - {status: 200, path: choices.0.message.content, equals: "", reason: unusable}
