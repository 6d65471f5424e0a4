package api

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/net/http/httpguts"

	"thresh/cache"
	"thresh/pipeline/jobfile"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/secret"
)

// Endpoint is a checked Spec, ready to use.
type Endpoint struct {
	Spec
	// Host is where requests go; steps with the same Host share a pacer.
	Host string

	scheme  string
	path    template
	query   listTemplate
	body    listTemplate
	headers []header
	schema  *jsonschema.Resolved

	credentials credentials
	secrets     secret.Masker
	client      *http.Client
}

type header struct {
	name  string
	value template
}

// Compile checks the spec of the step at pos. Without needKey, a secret whose variable is unset is no error.
func Compile(spec Spec, at jobfile.Pos, needKey bool) (*Endpoint, error) {
	e := &Endpoint{Spec: spec}
	if e.Method = strings.ToUpper(e.Method); e.Method == "" {
		e.Method = http.MethodGet
		if e.Body != nil {
			e.Method = http.MethodPost
		}
	}
	if methods := []string{"GET", "POST", "PUT", "PATCH"}; !slices.Contains(methods, e.Method) {
		return nil, at.Key("method").Errorf("method cannot be %q; %s", e.Method, jobfile.Suggest(e.Method, methods))
	}
	for _, part := range []func(jobfile.Pos) error{e.compileURL, e.compileBody, e.compileHeaders, e.compileAuth, e.checkPlaces, e.compileReading} {
		if err := part(at); err != nil {
			return nil, err
		}
	}
	if needKey && e.credentials.unset != nil {
		return nil, e.credentials.unset
	}
	e.secrets = secret.NewMasker(append(e.credentials.values, at.File().Secrets...)...)
	e.client = newClient()
	return e, nil
}

func (e *Endpoint) compileURL(at jobfile.Pos) error {
	if e.URL == "" {
		return at.Errorf("the step needs a url, the address of its API, or a preset that has one")
	}
	text, err := tidyPlaceholders(e.URL)
	if err != nil {
		return at.Key("url").Errorf("%v", err)
	}
	// A stand-in that parses anywhere shows where the input would land.
	const standIn = "threshinput0"
	parsed, err := url.Parse(strings.ReplaceAll(text, inputMark, standIn))
	switch {
	case err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "":
		return at.Key("url").Errorf("url must be a full address that starts with http:// or https://")
	case strings.Contains(parsed.Host, standIn) || strings.Contains(text, inputsMark):
		return at.Key("url").Errorf("url may hold {{input}} in its path or query only")
	}
	if parsed.User != nil {
		e.credentials.addBasic(parsed.User)
	}
	e.scheme, e.Host = parsed.Scheme, strings.ToLower(parsed.Host)
	e.path = newTemplate(strings.ReplaceAll(cmp.Or(parsed.EscapedPath(), "/"), standIn, inputMark), inPath)

	var pairs []string
	if parsed.RawQuery != "" {
		pairs = append(pairs, strings.NewReplacer(standIn, inputMark, " ", "%20").Replace(parsed.RawQuery))
	}
	var listed string
	for _, parameter := range slices.SortedFunc(slices.Values(e.Query), byName) {
		value, err := tidyPlaceholders(parameter.Value)
		if err != nil {
			return parameter.Errorf("%v", err)
		}
		name := string(inQuery(nil, parameter.Name)) + "="
		if value == inputsMark && listed == "" {
			listed, pairs = name+inputMark, append(pairs, inputsMark)
			continue
		}
		if strings.Contains(value, inputsMark) {
			return parameter.Errorf("{{inputs}} must be the whole value of one parameter")
		}
		pairs = append(pairs, name+strings.ReplaceAll(string(inQuery(nil, value)), url.QueryEscape(inputMark), inputMark))
	}
	e.query = newListTemplate(strings.Join(pairs, "&"), listed, "&", inQuery)
	return nil
}

func byName[T any](a, b jobfile.Entry[T]) int {
	return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
}

func (e *Endpoint) compileBody(at jobfile.Pos) error {
	element := `"` + inputMark + `"`
	if e.Batch != nil && e.Batch.Item != nil {
		var err error
		if element, err = tidyPlaceholders(string(e.Batch.Item)); err != nil || !strings.Contains(element, inputMark) {
			return at.Key("batch").Errorf("batch.item must hold {{input}}, and no other placeholder")
		}
	}
	body, err := tidyPlaceholders(string(e.Body))
	if err != nil {
		return at.Key("body").Errorf("%v", err)
	}
	if strings.HasPrefix(body, `"{\"`) {
		return at.Key("body").Errorf(`write the body as YAML structure, not as JSON text: body: {text: "{{input}}"}`)
	}
	whole := `"` + inputsMark + `"`
	if strings.Count(body, inputsMark) != strings.Count(body, whole) || strings.Contains(body, `\`+whole) {
		return at.Key("body").Errorf(`{{inputs}} becomes an array, so it must be a whole value: input: "{{inputs}}"`)
	}
	e.body = newListTemplate(strings.ReplaceAll(body, whole, "["+inputsMark+"]"), element, ",", inJSONString)
	return nil
}

func (e *Endpoint) compileHeaders(jobfile.Pos) error {
	for _, entry := range slices.SortedFunc(slices.Values(e.Headers), byName) {
		value, err := tidyPlaceholders(strings.TrimSpace(entry.Value.Value))
		switch {
		case !httpguts.ValidHeaderFieldName(entry.Name) || !httpguts.ValidHeaderFieldValue(value):
			return entry.Errorf("the header %q has a character that HTTP does not allow", entry.Name)
		case secret.IsHeader(entry.Name):
			e.credentials.addHeader(entry.Name, "", entry.Value)
		case entry.Value.Unset != nil:
			return entry.Value.Unset
		case err != nil || strings.Contains(value, inputsMark):
			return entry.Errorf("a header may hold {{input}}, and no other placeholder")
		default:
			e.headers = append(e.headers, header{http.CanonicalHeaderKey(entry.Name), newTemplate(value, verbatim)})
		}
	}
	return nil
}

// checkPlaces makes sure that the input reaches the API, in a way that suits batching.
func (e *Endpoint) checkPlaces(at jobfile.Pos) error {
	single := e.path.usesInput() || e.query.usesInput() || e.body.usesInput() ||
		slices.ContainsFunc(e.headers, func(h header) bool { return h.value.usesInput() })
	switch list := e.body.isList() || e.query.isList(); {
	case e.Batch != nil && (single || !list):
		return at.Key("batch").Errorf(`a batched step sends its inputs as "{{inputs}}", and has no {{input}} outside batch.item`)
	case e.Batch == nil && list:
		return at.Errorf("{{inputs}} needs a batch, as in batch: {size: 50, results: data}")
	case !single && !list:
		return at.Errorf(`the request never uses the input; put "{{input}}" in its body, query, url or headers`)
	}
	return nil
}

func (e *Endpoint) compileReading(at jobfile.Pos) error {
	for _, rule := range e.Errors {
		if rule.Status == nil && rule.Path == "" && rule.Match == nil && rule.Equals == nil {
			return rule.Errorf("the rule would match every reply; give it a status, a path or a match")
		}
	}
	if e.Usage.InputTokens == nil {
		e.Usage.InputTokens = []jobfile.Path{"usage.prompt_tokens", "usage.input_tokens"}
	}
	if e.Usage.OutputTokens == nil {
		e.Usage.OutputTokens = []jobfile.Path{"usage.completion_tokens", "usage.output_tokens"}
	}
	if e.Schema == nil {
		return nil
	}
	var schema jsonschema.Schema
	err := json.Unmarshal(e.Schema, &schema)
	if err == nil {
		e.schema, err = schema.Resolve(nil)
	}
	if err != nil {
		return at.Key("schema").Errorf("schema is not a JSON Schema: %v", err)
	}
	return nil
}

func (e *Endpoint) appendTarget(dst []byte, inputs []string) []byte {
	dst = append(e.path.append(dst, inputs[0]), '?')
	bare := len(dst)
	if dst = e.query.append(dst, inputs); len(dst) == bare {
		return dst[:bare-1]
	}
	return dst
}

// appendRequest appends everything that is sent for inputs, but for the secret.
func (e *Endpoint) appendRequest(dst []byte, inputs []string) []byte {
	dst = append(append(append(append(append(dst, e.Method...), ' '), e.scheme...), "://"...), e.Host...)
	dst = append(e.appendTarget(dst, inputs), '\n')
	for _, h := range e.headers {
		dst = jsonl.AppendString(append(append(dst, h.name...), ':'), string(h.value.append(nil, inputs[0])))
	}
	return e.body.append(append(dst, '\n'), inputs)
}

// Identify returns an input's cache key, and the size of its request if sent
// alone. The key covers the method, URL, headers and body of that request. It
// leaves out the secret, which rotates, and all that happens after the answer
// has arrived: result, schema, rules, and the batch that the input came in.
func (e *Endpoint) Identify(input string) (key cache.Key, size int) {
	var scratch [1024]byte
	request := e.appendRequest(scratch[:0], []string{input})
	return Digest(request), len(request)
}

// Overhead returns the bytes that a request has however many inputs it carries.
func (e *Endpoint) Overhead() int {
	one := len(e.appendRequest(nil, []string{""}))
	return one - (len(e.appendRequest(nil, []string{"", ""})) - one)
}

// Digest derives a cache key from data.
func Digest(data []byte) cache.Key {
	sum := sha256.Sum256(data)
	return cache.Key(sum[:len(cache.Key{})])
}

// Unsendable says why an input cannot be put in a request, or returns "".
func (e *Endpoint) Unsendable(input string) string {
	for _, h := range e.headers {
		if h.value.usesInput() && !httpguts.ValidHeaderFieldValue(input) {
			return "the input has a line break or control character, which the header " + h.name + " cannot carry"
		}
	}
	return ""
}
