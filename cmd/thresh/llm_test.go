package main

import (
	"fmt"
	"strings"
	"testing"
)

func (p *project) preset(api *server, settings string) {
	p.steps(fmt.Sprintf("    - {name: out, input: text, pace: 0, backoff: 1ms, url: '%s', %s}", api.URL, settings))
}

const (
	chatPreset      = "preset: openai-chat, with: {model: m}"
	anthropicPreset = "preset: anthropic, with: {model: m}"
)

func chatChoice(members string) string { return `{"choices":[{` + members + `}]}` }

func TestLLMPresetsAcceptOnlyKnownGoodEndings(t *testing.T) {
	const half, block = `"message":{"content":"half"}`, `"content":[{"type":"text","text":"half"}]`
	const thinking = `{"type":"thinking","thinking":[{"type":"text","text":"hm"}]}`
	for _, c := range []struct{ preset, reply, want string }{
		{chatPreset, chatChoice(half + `,"finish_reason":"eos"`), `"half"`},
		{chatPreset, chatChoice(`"finish_reason":"stop","message":{"content":[` + thinking +
			`,{"type":"text","text":"whole"}]}`), `"whole"`},
		{chatPreset, chatChoice(half + `,"finish_reason":"error"`), "api_error"},
		{chatPreset, chatChoice(half + `,"finish_reason":"abort"`), "api_error"},
		{chatPreset, chatChoice(half + `,"finish_reason":"never heard of"`), "api_error"},
		{chatPreset, chatChoice(half + `,"finish_reason":null`), "api_error"},
		{chatPreset, chatChoice(half + `,"finish_reason":"stop","error":{"code":502}`), "api_error"},
		{chatPreset, chatChoice(half + `,"finish_reason":"model_length"`), "unusable"},
		{chatPreset, chatChoice(half + `,"finish_reason":"tool_calls"`), "unusable"},
		{chatPreset, chatChoice(`"finish_reason":"stop","message":{"content":" \n"}`), "unusable"},
		{chatPreset, chatChoice(`"finish_reason":"stop","message":{"content":[` + thinking + `]}`), "unusable"},
		{chatPreset + ", errors: {status: 418, reason: quota}",
			chatChoice(half + `,"finish_reason":"length"`), "unusable"},
		{chatPreset + ", result: choices.0.message.tool_calls.0",
			chatChoice(`"finish_reason":"tool_calls","message":{"tool_calls":[7]}`), "7"},
		{chatPreset + ", result: choices.0.message.content", chatChoice(half + `,"finish_reason":"stop"`), `"half"`},
		{chatPreset + ", result: choices.0.message.content",
			chatChoice(`"finish_reason":"stop","message":{"content":" "}`), "unusable"},
		{chatPreset + ", result: choices.0.message.content",
			chatChoice(half + `,"finish_reason":"tool_calls"`), "unusable"},
		{chatPreset + ", result: choices.0.message",
			chatChoice(`"finish_reason":"tool_calls","message":{"tool_calls":[7]}`), `{"tool_calls":[7]}`},
		{anthropicPreset + ", result: content.0.text", `{"stop_reason":"tool_use",` + block + `}`, "unusable"},
		{anthropicPreset + ", result: content.0.text",
			`{"stop_reason":"end_turn","content":[{"text":""}]}`, "unusable"},
		{anthropicPreset + ", result: content.0.input", `{"stop_reason":"tool_use","content":[{"input":{}}]}`, "{}"},
		{anthropicPreset, `{"stop_reason":"stop_sequence",` + block + `}`, `"half"`},
		{anthropicPreset, `{"stop_reason":"pause_turn",` + block + `}`, "unusable"},
		{anthropicPreset, `{"stop_reason":"tool_use",` + block + `}`, "unusable"},
		{anthropicPreset, `{"stop_reason":"end_turn","content":[` + thinking + `]}`, "unusable"},
		{anthropicPreset, `{"stop_reason":"never heard of",` + block + `}`, "api_error"},
	} {
		p, api := newProject(t), serve(t, replying(201, c.reply, always))
		p.items(1, nil)
		p.preset(api, c.preset)
		// Half an answer is paid for, so it gets one more try and not seven.
		exit, requests := 0, 1
		if c.want == "api_error" {
			exit, requests = 75, 2
		}
		p.transform(exit).has(fmt.Sprint("requests=", requests))
		got := p.column("failures.jsonl", "reason")
		for _, line := range p.lines("output.jsonl") {
			got += line.Get("out").Raw
		}
		equal(t, "the outcome of "+c.reply, got, c.want)
	}
}

func TestTheLimitOnAnAnswerGoesByTheNameThatTheServerWants(t *testing.T) {
	for _, unwanted := range []string{"max_completion_tokens", "max_tokens"} {
		p := newProject(t)
		api := serve(t, func(x *exchange) {
			if x.body.Get(unwanted).Exists() || x.body.Get("[max_tokens,max_completion_tokens]").Raw != "[4096]" {
				x.reply(400, `{"error":{"message":"Unsupported parameter. Use 'max_completion_tokens' instead."}}`)
			} else {
				x.reply(200, "%s", chatChoice(`"finish_reason":"stop","message":{"content":"whole"}`))
			}
		})
		p.items(5, nil)
		p.preset(api, chatPreset+", retries: 0, concurrency: 1")
		p.transform(0).has("done=5")
		atMost(t, "calls", api.calls(), 6)
	}
}

func TestSchemasAreSentAsVendorsWantThem(t *testing.T) {
	const schema = "schema: {properties: {enum: {items: {enum: [a, b]}}, open: {type: object}}}"
	const strict = `{"properties":{"enum":{"items":{"enum":["a","b"],"type":"string"}},"open":{"type":"object"}}`
	for preset, want := range map[string]string{
		"openai-chat": strict + "}",
		"anthropic":   strict + `,"additionalProperties":false}`,
	} {
		p, api := newProject(t), serve(t, failing(401, always))
		p.items(1, nil)
		p.preset(api, "preset: "+preset+", with: {model: m, "+schema+"}")
		p.transform(77)
		sent := api.take()[0].body.Get("[response_format.json_schema.schema,output_config.format.schema]|0")
		equal(t, "the schema for "+preset, sent.Raw, want)
	}
}

func TestInputThatAServerCutsIsTooLarge(t *testing.T) {
	p := parallel(t)
	api := serve(t, func(x *exchange) {
		var elements []string
		tokens := 0
		for i, text := range x.body.Get("input").Array() {
			elements = append(elements, fmt.Sprintf(`{"index":%d,"embedding":[1]}`, i))
			tokens += min(len(text.Str)/4, 4096)
		}
		x.reply(200, `{"data":[%s],"usage":{"prompt_tokens":%d}}`, strings.Join(elements, ","), tokens)
	})
	texts := map[int]string{1: strings.Repeat("a word ", 3000), 2: strings.Repeat("some words ", 1200)}
	for id := 3; id <= 40; id++ {
		texts[id] = fmt.Sprint(id, strings.Repeat(" something", 200))
	}
	p.items(40, texts)
	p.preset(api, "preset: openai-embeddings")
	p.transform(0).has("done=39")
	equal(t, "the failure", p.column("failures.jsonl", "[id,reason]"), `[1,"too_large"]`)
	p.transform(0).has("requests=0")
}

func TestGooglesDailyCapIsNoRateLimit(t *testing.T) {
	const reply = `{"status":"OVER_QUERY_LIMIT","error_message":"You have exceeded your daily request quota."}`
	p, api := parallel(t), serve(t, replying(200, reply, always))
	p.items(1, nil)
	p.preset(api, "preset: google-geocode")
	p.transform(77).has("stopped=quota requests=1")
}
