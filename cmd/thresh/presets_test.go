package main

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"thresh/transform/api"
)

// vendorReply is a reply in a vendor's format, and what it must come to: a result as JSON, or a failure's reason.
type vendorReply struct {
	status     int
	body, want string
}

func vendorError(status int, fields, want string) vendorReply {
	return vendorReply{status, `{"error":{` + fields + `}}`, want}
}

const citySchema = "schema: {type: object, properties: {city: {type: string}}, required: [city]}"

var openAIErrors = []vendorReply{
	vendorError(401, `"code":"invalid_api_key"`, "auth"),
	vendorError(429, `"type":"insufficient_quota"`, "quota"),
	vendorError(429, `"code":"project_spend_limit_exceeded"`, "quota"),
	vendorError(429, `"code":"rate_limit_exceeded","message":"Rate limit reached"`, "rate_limit"),
	vendorError(429, `"code":"rate_limit_exceeded","message":"Request too large for the model"`, "too_large"),
	vendorError(400, `"code":null,"message":"This model's maximum context length is 8192 tokens"`, "too_large"),
	vendorError(400, `"type":"exceed_context_size_error"`, "too_large"),
	vendorError(404, `"code":"model_not_found"`, "api_error"),
}

func chatReply(finish, message, want string) vendorReply {
	return vendorReply{200, fmt.Sprintf(`{"choices":[{"finish_reason":%q,"message":{%s}}]}`, finish, message), want}
}

var presetCases = map[string]struct {
	with string
	// sent is the path, the credential and the query or body of the request for "it's".
	sent    string
	replies []vendorReply
}{
	"openai-embeddings": {
		"dimensions: 2",
		`/v1/embeddings Bearer the-secret {"model":"text-embedding-3-small","input":["it's"],"dimensions":2}`,
		append([]vendorReply{
			{200, `{"data":[{"index":0,"embedding":[0.10,-1e-7]}]}`, `[0.10,-1e-7]`},
			vendorError(400, `"message":"Invalid 'input[0]': maximum input length is 8192 tokens."`, "too_large"),
			vendorError(400, `"code":"max_tokens_per_request"`, "too_large"),
			vendorError(500, `"message":"input (900 tokens) is too large to process"`, "too_large"),
		}, openAIErrors...),
	},
	"openai-chat": {
		"model: m, system: Be brief., " + citySchema,
		`/v1/chat/completions Bearer the-secret {"model":"m",` +
			`"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"it's"}],` +
			`"max_tokens":4096,` +
			`"response_format":{"type":"json_schema","json_schema":{"name":"answer","strict":true,` +
			`"schema":{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}}}}`,
		append([]vendorReply{
			chatReply("stop", `"content":"{\"city\": \"京都\"}","refusal":null`, `{"city":"京都"}`),
			chatReply("stop", `"content":"{\"town\":1}"`, "unusable"),
			chatReply("stop", `"content":"Kyoto"`, "unusable"),
			chatReply("stop", `"content":""`, "unusable"),
			chatReply("stop", `"content":null,"refusal":"No."`, "unusable"),
			chatReply("length", `"content":"{\"city\":\"a\"}"`, "unusable"),
			chatReply("content_filter", `"content":null`, "unusable"),
			vendorError(400, `"code":"context_length_exceeded"`, "too_large"),
		}, openAIErrors...),
	},
	"anthropic": {
		"model: m, prompt: 'Say {{input}}'",
		`/v1/messages the-secret {"model":"m","max_tokens":4096,"messages":[{"role":"user","content":"Say it's"}]}`,
		[]vendorReply{
			{
				200, `{"stop_reason":"end_turn","content":[` +
					`{"type":"thinking","thinking":"x"},{"type":"text","text":"a "},{"type":"text","text":"b"}]}`,
				`"a b"`,
			},
			{200, `{"stop_reason":"max_tokens","content":[{"type":"text","text":"a"}]}`, "unusable"},
			{200, `{"stop_reason":"refusal","content":[]}`, "unusable"},
			{200, `{"stop_reason":"end_turn","content":[]}`, "unusable"},
			vendorError(401, `"type":"authentication_error"`, "auth"),
			vendorError(402, `"type":"billing_error"`, "quota"),
			vendorError(400, `"message":"Your credit balance is too low"`, "quota"),
			vendorError(429, `"details":{"error_code":"enforced_spend_limit_reached"}`, "quota"),
			vendorError(429, `"type":"rate_limit_error"`, "rate_limit"),
			vendorError(529, `"type":"overloaded_error"`, "rate_limit"),
			vendorError(400, `"message":"prompt is too long"`, "too_large"),
			vendorError(413, `"type":"request_too_large"`, "too_large"),
		},
	},
	"gemini-embeddings": {
		"",
		`/v1beta/models/gemini-embedding-001:batchEmbedContents the-secret ` +
			`{"requests":[{"model":"models/gemini-embedding-001","content":{"parts":[{"text":"it's"}]},` +
			`"embedContentConfig":{"autoTruncate":false}}]}`,
		[]vendorReply{
			{200, `{"embeddings":[{"values":[1,2]}]}`, `[1,2]`},
			vendorError(400, `"details":[{"reason":"API_KEY_INVALID"}]`, "auth"),
			vendorError(400, `"status":"FAILED_PRECONDITION"`, "quota"),
			vendorError(429, `"details":[{"violations":[{"quotaId":"RequestsPerDay"}]},{"retryDelay":"1s"}]`, "quota"),
			vendorError(429, `"message":"You exceeded your current quota",`+
				`"details":[{"violations":[{"quotaId":"PerMinute"}]},{"retryDelay":"36s"}]`, "rate_limit"),
			vendorError(400, `"message":"at most 100 requests can be in one batch"`, "too_large"),
		},
	},
	"ollama-embeddings": {
		"model: m",
		`/api/embed Bearer the-secret {"model":"m","input":["it's"],"truncate":false}`,
		[]vendorReply{
			{200, `{"embeddings":[[1,2]]}`, `[1,2]`},
			{400, `{"error":"the input length exceeds the context length"}`, "too_large"},
			{404, `{"error":"model not found"}`, "api_error"},
			{503, `{"error":"server busy"}`, "rate_limit"},
		},
	},
	"deepl": {
		"target_lang: NB",
		`/v2/translate DeepL-Auth-Key the-secret {"text":["it's"],"target_lang":"NB","show_billed_characters":true}`,
		[]vendorReply{
			{200, `{"translations":[{"text":"det er","billed_characters":4}]}`, `"det er"`},
			{403, `{"message":"Forbidden"}`, "auth"}, {456, `{"message":"Quota exceeded"}`, "quota"},
			{429, ``, "rate_limit"}, {529, ``, "rate_limit"}, {413, ``, "too_large"},
		},
	},
	"google-translate": {
		"target: no",
		`/language/translate/v2 key=the-secret {"q":["it's"],"target":"no","format":"text"}`,
		[]vendorReply{
			{200, `{"data":{"translations":[{"translatedText":"c\u0027est"}]}}`, `"c'est"`},
			vendorError(400, `"details":[{"reason":"API_KEY_INVALID"}]`, "auth"),
			vendorError(403, `"message":"Daily Limit Exceeded"`, "quota"),
			vendorError(403, `"message":"User Rate Limit Exceeded"`, "rate_limit"),
			vendorError(400, `"message":"Too many text segments"`, "too_large"),
		},
	},
	"libretranslate": {
		"target: de",
		`/translate {"q":"it's","source":"auto","target":"de","format":"text","api_key":"the-secret"}`,
		[]vendorReply{
			{200, `{"translatedText":"es ist"}`, `"es ist"`},
			{400, `{"error":"Please contact the server operator to get an API key"}`, "auth"},
			{403, `{"error":"Invalid API key"}`, "auth"},
			{403, `{"error":"Too many request limits violations"}`, "quota"},
			{400, `{"error":"Invalid request: request (900) exceeds text limit (500)"}`, "too_large"},
			{429, `{"error":"Slowdown"}`, "rate_limit"},
		},
	},
	"google-geocode": {"", `/maps/api/geocode/json address=it's&key=the-secret`, []vendorReply{
		{
			200, `{"status":"OK","results":[{"place_id":"p",` +
				`"geometry":{"location":{"lat":35.60,"lng":139.7},"location_type":"ROOFTOP"}}]}`,
			`{"lat":35.60,"lon":139.7,"precision":"ROOFTOP","place_id":"p"}`,
		},
		{200, `{"status":"ZERO_RESULTS","results":[]}`, "null"},
		{200, `{"status":"OVER_QUERY_LIMIT","results":[]}`, "rate_limit"},
		{200, `{"status":"OVER_DAILY_LIMIT","results":[]}`, "quota"},
		{200, `{"status":"REQUEST_DENIED","error_message":"The key the-secret is invalid"}`, "auth"},
		{200, `{"status":"INVALID_REQUEST"}`, "unusable"},
		{200, `{"status":"UNKNOWN_ERROR"}`, "api_error"},
	}},
	"nominatim": {"", `/search Bearer the-secret format=jsonv2&limit=1&q=it's`, []vendorReply{
		{200, `[{"lat":"-35.6","lon":"139.70","display_name":"X"}]`, `{"lat":-35.6,"lon":139.70,"address":"X"}`},
		{200, `[ ]`, "null"},
		{200, `[{"lat":"north","lon":"1"}]`, "api_error"},
		{200, `{}`, "api_error"},
		{403, `<html>blocked`, "auth"},
		{429, ``, "rate_limit"},
	}},
	"gsi": {"", `/address-search/AddressSearch Bearer the-secret q=it's`, []vendorReply{
		{
			200, `[{"geometry":{"coordinates":[139.7,35.6]},"properties":{"title":"東京都"}}]`,
			`{"lat":35.6,"lon":139.7,"address":"東京都"}`,
		},
		{200, `[]`, "null"}, {200, `[{}]`, "api_error"}, {500, ``, "api_error"},
	}},
}

func describeRequest(x *exchange) string {
	header := x.request.Header
	query, _ := url.QueryUnescape(x.request.URL.RawQuery)
	credential := header.Get("Authorization") + header.Get("X-Api-Key") + header.Get("X-Goog-Api-Key")
	parts := []string{x.path, credential, query, x.body.Raw}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

func TestPresets(t *testing.T) {
	for _, name := range api.PresetNames() {
		t.Run(name, func(t *testing.T) {
			p, vendor, c := parallel(t), serve(t, upper), presetCases[name]
			p.thresh(0, "presets").says(name)
			p.thresh(0, "presets", name).says("errors:")
			p.items(1, map[int]string{1: "it's"})
			const stepLine = "    - {name: out, input: text, preset: %s, url: '%s', " +
				"key: the-secret, retries: 0, with: {%s}}"
			p.steps(fmt.Sprintf(stepLine, name, vendor.URL, c.with))
			equal(t, "the preset has cases", len(c.replies) > 0, true)
			for _, reply := range c.replies {
				p.remove("")
				vendor.set(func(x *exchange) { x.reply(reply.status, "%s", reply.body) })
				exit := map[string]int{"auth": 77, "quota": 77, "rate_limit": 75, "api_error": 75}[reply.want]
				p.leaks("the-secret", p.transform(exit).output())
				equal(t, "the request", describeRequest(vendor.take()[0]), c.sent)
				got := p.column("failures.jsonl", "reason")
				for _, line := range p.lines("output.jsonl") {
					got += line.Get("out").Raw
				}
				equal(t, "the outcome of "+reply.body, got, reply.want)

				// Only what is permanent, or an answer, is not asked again.
				p.remove("output.jsonl")
				p.transform(exit)
				equal(t, "calls of a rerun after "+reply.body, vendor.calls(), min(exit, 1))
			}
		})
	}
}

func TestAPresetWantsItsKeyAndCanBeOverridden(t *testing.T) {
	p, vendor := parallel(t), serve(t, vendors)
	p.items(3, map[int]string{3: strings.Repeat("x", 3000)})
	p.env = []string{"OPENAI_API_KEY=", "GEMINI_API_KEY="}
	const line = "    - {name: out, input: text, pace: 0, url: '%s', %s}"
	p.steps(fmt.Sprintf(line, vendor.URL, `preset: openai-embeddings, key: "${OPENAI_API_KEY}"`))
	p.transform(2).says("job.yaml:4", "OPENAI_API_KEY")
	const overrides = "preset: openai-embeddings, key: '', batch: {size: 2}, " +
		"body: {user: me, model: null}, concurrency: 1"
	p.steps(fmt.Sprintf(line, vendor.URL+"/openai/v1", overrides))
	p.transform(0).has("requests=2")
	const sent = `/openai/v1/embeddings {"input":["document 00001","document 00002"],"user":"me"}`
	equal(t, "the request", describeRequest(vendor.take()[0]), sent)
	// Gemini would cut the long one silently.
	p.steps(fmt.Sprintf(line, vendor.URL, "preset: gemini-embeddings"))
	p.transform(0, "--dry-run").has("failed=1 requests=1")
}
