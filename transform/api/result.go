package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"thresh/pipeline/jsonl"
)

func init() {
	gjson.AddModifier("concat", concat)
	gjson.AddModifier("blank", blank)
}

// blank says whether a value is a string of nothing but white space.
func blank(value, _ string) string {
	text := gjson.Parse(value)
	return strconv.FormatBool(text.Type == gjson.String && strings.TrimSpace(text.Str) == "")
}

// concat joins the blocks of text that an LLM answers in, without those of other types, such as its thinking.
// Blank text is nothing.
func concat(blocks, _ string) string {
	var joined strings.Builder
	for _, block := range gjson.Parse(blocks).Array() {
		if kind := block.Get("type"); !block.IsObject() || !kind.Exists() {
			joined.WriteString(jsonl.Text(block))
		} else if kind.Str == "text" {
			joined.WriteString(block.Get("text").Str)
		}
	}
	if strings.TrimSpace(joined.String()) == "" {
		return ""
	}
	return string(jsonl.AppendString(nil, joined.String()))
}

// extract finds the step's result in an input's answer.
func (p *Parser) extract(s subject) Answer {
	path := string(p.result)
	result := at(s.value, p.result)
	// A path that builds an object or a list builds an empty one from nothing.
	built := strings.HasSuffix(path, "}") || strings.HasSuffix(path, "]")
	// Modifiers such as @fromstr can turn text into something that is not JSON.
	mangled := strings.Contains(path, "@") && !jsonl.Valid([]byte(result.Raw))
	if result.Type == gjson.Null || built && jsonl.Blank(result) || mangled {
		failure := p.missing(s, "result at", p.result)
		failure.WellFormed = failure.WellFormed || p.batch != nil
		return Answer{Failure: failure}
	}
	if result.Raw == "" { // a count, from a path that ends in #
		result.Raw = result.String()
	}
	if p.schema == nil {
		return Answer{Result: result.Raw}
	}
	if result.Type == gjson.String && p.wantsText() && p.schema.Validate(result.Str) == nil && !isQuoted(result.Str) {
		return Answer{Result: result.Raw}
	}
	return p.validate(s.status, jsonl.Text(result))
}

// wantsText reports whether the schema asks for a string. One that names no type would pass any broken JSON as one.
func (p *Parser) wantsText() bool {
	if types := p.schema.Types; types != nil {
		return slices.Equal(types.ToStrings(), []string{"string"})
	}
	return p.schema.Enum != nil
}

// isQuoted reports whether text is itself a string in JSON, as a model writes one under a schema.
func isQuoted(text string) bool {
	text = strings.TrimSpace(codeFence.ReplaceAllString(text, "$1"))
	return strings.HasPrefix(text, `"`) && json.Valid([]byte(text))
}

var codeFence = regexp.MustCompile("(?s)^\\s*```(?:json)?(.*)```\\s*$")

func (p *Parser) validate(status int, text string) Answer {
	value := []byte(codeFence.ReplaceAllString(text, "$1"))
	var instance any
	err := json.Unmarshal(value, &instance)
	if err == nil {
		err = p.schema.Validate(instance)
	}
	if err == nil {
		compact, _ := jsonl.AppendCompact(nil, value)
		return Answer{Result: string(compact)}
	}
	message := "the answer does not meet the schema"
	if !p.confidential {
		message = p.excerpt(fmt.Sprintf("%s: %s: %s", message, describeViolations(err), value))
	}
	return Answer{Failure: &Failure{Reason: Unusable, Status: status, Message: message}}
}

const schemaAddress = "job:///schema"

func compileSchema(text []byte) (*jsonschema.Schema, error) {
	if text == nil {
		return nil, nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	schema, err := compileDraft(document, jsonschema.Draft2020)
	if err == nil {
		return schema, nil
	}
	// A schema that names no draft may be of an earlier one, as a list under items is.
	for _, draft := range []*jsonschema.Draft{jsonschema.Draft2019, jsonschema.Draft7} {
		if schema, err := compileDraft(document, draft); err == nil {
			return schema, nil
		}
	}
	return nil, err
}

// compileDraft reads a schema by the draft that its $schema names, or else by this one.
func compileDraft(document any, draft *jsonschema.Draft) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(draft)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // a $ref opens no file and no address
	if err := compiler.AddResource(schemaAddress, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(schemaAddress)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, errors.New(describeViolations(invalid.Err))
	}
	return schema, err
}

// describeViolations puts the library's tree of faults on one line, without its heading.
func describeViolations(err error) string {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err.Error()
	}
	var faults []string
	for _, cause := range invalid.Causes {
		faults = append(faults, strings.Join(strings.Fields(cause.Error()), " "))
	}
	return strings.Join(faults, "; ")
}
