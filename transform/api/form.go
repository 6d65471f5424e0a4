package api

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"thresh/pipeline/jobfile"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/secret"
)

// form is a request with places for inputs, and without its credentials.
type form struct {
	method string
	// origin is the scheme and the host.
	origin  string
	path    template
	query   listTemplate
	body    listTemplate
	headers []header
}

type header struct {
	name  string
	value template
}

// reading picks which version of a job's value a form is made of.
type reading func(jobfile.Text) string

func asWritten(text jobfile.Text) string { return text.Value }

// A stand-in that parses anywhere shows where the input would land.
const standIn = "threshinput0"

func parseURL(text string, at jobfile.Pos) (*url.URL, error) {
	text, err := tidyPlaceholders(text)
	if err != nil {
		return nil, at.Errorf("%v", err)
	}
	parsed, err := url.Parse(strings.ReplaceAll(text, inputMark, standIn))
	switch {
	case err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "":
		return nil, at.Errorf("url must be a full address that starts with http:// or https://")
	case strings.Contains(parsed.Host, standIn) || strings.Contains(text, inputsMark):
		return nil, at.Errorf("url may hold {{input}} in its path or query only")
	}
	return parsed, nil
}

func (e *Endpoint) newForm(at jobfile.Pos, read reading) (*form, error) {
	f := &form{method: e.method, origin: e.scheme + "://" + e.Host}
	// A secret may stand in the host, which is then no address without it.
	target := hostPart.ReplaceAllLiteralString(read(e.spec.URL), f.origin)
	parsed, err := parseURL(target, at.Key("url"))
	if err != nil {
		return nil, err
	}
	f.path = newTemplate(strings.ReplaceAll(cmp.Or(parsed.EscapedPath(), "/"), standIn, inputMark), inPath)
	if f.query, err = queryTemplate(parsed.RawQuery, e.spec.Query, read); err != nil {
		return nil, err
	}
	if f.body, err = bodyTemplate(e.spec, at, read); err != nil {
		return nil, err
	}
	f.headers, err = headerTemplates(e.spec.Headers, read)
	return f, err
}

func sortedByName(entries jobfile.Map[jobfile.Text]) []jobfile.Entry[jobfile.Text] {
	return slices.SortedFunc(slices.Values(entries), func(a, b jobfile.Entry[jobfile.Text]) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
}

func queryTemplate(inURL string, parameters jobfile.Map[jobfile.Text], read reading) (listTemplate, error) {
	var pairs []string
	if inURL != "" {
		pairs = append(pairs, strings.NewReplacer(standIn, inputMark, " ", "%20").Replace(inURL))
	}
	var repeated string
	for _, parameter := range sortedByName(parameters) {
		value, err := tidyPlaceholders(read(parameter.Value))
		name := string(inQuery(nil, parameter.Name)) + "="
		switch {
		case err != nil:
			return listTemplate{}, parameter.Errorf("%v", err)
		case value == inputsMark && repeated == "":
			repeated = name + inputMark
			pairs = append(pairs, inputsMark)
		case strings.Contains(value, inputsMark):
			return listTemplate{}, parameter.Errorf("{{inputs}} must be the whole value of one parameter")
		default:
			escaped := string(inQuery(nil, value))
			pairs = append(pairs, name+strings.ReplaceAll(escaped, url.QueryEscape(inputMark), inputMark))
		}
	}
	return newListTemplate(strings.Join(pairs, "&"), repeated, "&", inQuery), nil
}

func bodyTemplate(spec Spec, at jobfile.Pos, read reading) (t listTemplate, err error) {
	element := `"` + inputMark + `"`
	if spec.Batch != nil && spec.Batch.Item.Value != "" {
		element, err = tidyPlaceholders(read(spec.Batch.Item.Text))
		if err != nil || !strings.Contains(element, inputMark) {
			return t, at.Key("batch").Errorf("batch.item must hold {{input}}, and no other placeholder")
		}
	}
	const whole = `"` + inputsMark + `"`
	at = at.Key("body")
	switch body, err := tidyPlaceholders(read(spec.Body.Text)); {
	case err != nil:
		return t, at.Errorf("%v", err)
	case strings.HasPrefix(body, `"{\"`):
		return t, at.Errorf(`write the body as YAML structure, not as JSON text: body: {text: "{{input}}"}`)
	case strings.Count(body, inputsMark) != strings.Count(body, whole) || strings.Contains(body, `\`+whole):
		return t, at.Errorf(`{{inputs}} becomes an array, so it must be a whole value: input: "{{inputs}}"`)
	default:
		return newListTemplate(strings.ReplaceAll(body, whole, "["+inputsMark+"]"), element, ",", inJSONString), nil
	}
}

func headerTemplates(entries jobfile.Map[jobfile.Text], read reading) (headers []header, err error) {
	for _, entry := range sortedByName(entries) {
		value, err := tidyPlaceholders(strings.TrimSpace(read(entry.Value)))
		switch {
		case !httpguts.ValidHeaderFieldName(entry.Name) || !httpguts.ValidHeaderFieldValue(value):
			return nil, entry.Errorf("the header %q has a character that HTTP does not allow", entry.Name)
		case secret.IsHeader(entry.Name):
		case err != nil || strings.Contains(value, inputsMark):
			return nil, entry.Errorf("a header may hold {{input}}, and no other placeholder")
		default:
			headers = append(headers, header{http.CanonicalHeaderKey(entry.Name), newTemplate(value, verbatim)})
		}
	}
	return headers, nil
}

// checkPlaces makes sure that the input reaches the API, in a way that suits batching.
func (f *form) checkPlaces(at jobfile.Pos, batched bool) error {
	single := f.path.usesInput() || f.query.usesInput() || f.body.usesInput() || f.headerWithInput() != ""
	switch list := f.body.isList() || f.query.isList(); {
	case batched && (single || !list):
		return at.Key("batch").Errorf(
			`a batched step sends its inputs as "{{inputs}}", and has no {{input}} outside batch.item`)
	case !batched && list:
		return at.Errorf("{{inputs}} needs a batch, as in batch: {size: 50, results: data}")
	case !single && !list:
		return at.Errorf(`the request never uses the input; put "{{input}}" in its body, query, url or headers`)
	}
	return nil
}

func (f *form) headerWithInput() string {
	for _, h := range f.headers {
		if h.value.usesInput() {
			return h.name
		}
	}
	return ""
}

func (f *form) appendTarget(dst []byte, inputs []string) []byte {
	dst = f.path.append(dst, inputs[0])
	bare := len(dst)
	dst = f.query.append(append(dst, '?'), inputs)
	if len(dst) == bare+1 {
		return dst[:bare]
	}
	return dst
}

// appendRequest appends the whole request as text. Cache keys are hashes of that, so it must never change.
func (f *form) appendRequest(dst []byte, inputs []string) []byte {
	dst = append(dst, f.method...)
	dst = append(dst, ' ')
	dst = append(dst, f.origin...)
	dst = f.appendTarget(dst, inputs)
	dst = append(dst, '\n')
	for _, h := range f.headers {
		dst = append(dst, h.name...)
		dst = append(dst, ':')
		dst = jsonl.AppendString(dst, string(h.value.append(nil, inputs[0])))
	}
	dst = append(dst, '\n')
	return f.body.append(dst, inputs)
}

// overhead returns the bytes that a request has however many inputs it carries.
func (f *form) overhead() int {
	one := len(f.appendRequest(nil, []string{""}))
	two := len(f.appendRequest(nil, []string{"", ""}))
	return one - (two - one)
}
