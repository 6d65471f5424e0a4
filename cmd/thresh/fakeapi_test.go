package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// texts returns the inputs of a request to the fake API.
func (x *exchange) texts() (texts []string) {
	for _, text := range x.body.Get("text").Array() {
		texts = append(texts, text.Str)
	}
	return texts
}

func (x *exchange) holds(fragment string) bool {
	return slices.ContainsFunc(x.texts(), func(text string) bool { return strings.Contains(text, fragment) })
}

type shout struct {
	Index  int    `json:"index"`
	Result string `json:"result"`
	Length int    `json:"length"`
}

// upper answers one text, or a batch in reverse order, in upper case.
func upper(x *exchange) {
	var shouts []shout
	for i, text := range slices.Backward(x.texts()) {
		shouts = append(shouts, shout{i, strings.ToUpper(text), len(text)})
	}
	if x.body.Get("text").IsArray() {
		x.json(map[string][]shout{"data": shouts})
	} else {
		x.json(shouts[0])
	}
}

// failing answers with status where picked, and otherwise as upper does.
func failing(status int, picked func(*exchange) bool) func(*exchange) {
	return func(x *exchange) {
		if picked(x) {
			x.reply(status, `{"error":{"message":"no"}}`)
		} else {
			upper(x)
		}
	}
}

func always(*exchange) bool { return true }

func holding(fragment string) func(*exchange) bool {
	return func(x *exchange) bool { return x.holds(fragment) }
}

const batchOf50 = "batch: {size: 50, results: data, index: index}"

// step writes a step on the fake API. Each setting is "key: value", and replaces the default.
func step(api *server, settings ...string) string {
	body := `body: {text: "{{input}}"}`
	if strings.Contains(strings.Join(settings, "\n"), "batch:") {
		body = `body: {text: "{{inputs}}"}`
	}
	defaults := []string{
		"name: loud", "input: text", "url: " + api.URL, body, "result: result", "pace: 0", "backoff: 1ms",
	}
	all := withDefaults(settings, defaults...)
	return "    - " + strings.Join(all, "\n      ") + "\n"
}

func withDefaults(settings []string, defaults ...string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(settings, defaults), func(setting string) bool {
		key, _, _ := strings.Cut(setting, ":")
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

func (p *project) steps(steps ...string) {
	p.job("transform:\n  input: in.jsonl\n  steps:\n%s", strings.Join(steps, ""))
}

// items writes in.jsonl with ids from 1. Where texts has no entry, an item's text is its own.
func (p *project) items(count int, texts map[int]string) {
	var lines strings.Builder
	for id := 1; id <= count; id++ {
		text, special := texts[id]
		if !special {
			text = fmt.Sprintf("document %05d", id)
		}
		quoted, _ := json.Marshal(text)
		fmt.Fprintf(&lines, "{\"id\":%d,\"text\":%s}\n", id, quoted)
	}
	p.write("in.jsonl", lines.String())
}

// checkOutput fails unless the output has that many lines, in input order, each with its own answer.
func (p *project) checkOutput(count int) {
	p.Helper()
	p.count("output.jsonl", count)
	var last int64
	for _, line := range p.lines("output.jsonl") {
		want := strings.ToUpper(strings.TrimSpace(line.Get("text").Str))
		if line.Get("loud").Str != want || line.Get("id").Int() <= last {
			p.Fatalf("after id %d comes %.300s", last, line.Raw)
		}
		last = line.Get("id").Int()
	}
}
