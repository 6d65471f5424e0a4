# Structured answers from an LLM, for any list: thresh transform data/reviews.yaml --dry-run
transform:
  input: reviews.csv
  budget: {requests: 1000}
  steps:
    - name: verdict
      input: text
      preset: openai-chat
      pace: auto
      with:
        model: gpt-4.1-mini
        system: Classify the customer's review.
        max_tokens: 200
        schema:
          type: object
          properties:
            sentiment: {type: string, enum: [positive, mixed, negative]}
            about_delivery: {type: boolean}
          required: [sentiment, about_delivery]
          additionalProperties: false
