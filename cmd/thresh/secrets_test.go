package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestASecretIsNoPartOfAQuestionWhereverItStands(t *testing.T) {
	for name, setting := range map[string]string{
		"a query":     `query: {key: "${API_KEY}"}`,
		"a header":    `headers: {X-Licence: "v1 ${API_KEY}"}`,
		"the body":    `body: {text: "{{input}}", login: {password: "${API_KEY}"}}`,
		"the path":    `url: "URL/bot${API_KEY}/send"`,
		"the address": `url: "URL?key=${API_KEY}"`,
		"auth's copy": `query: {again: "${COPY}"}`,
	} {
		t.Run(name, func(t *testing.T) {
			p, api := parallel(t), serve(t, upper)
			p.items(2, nil)
			p.steps(step(api, strings.Replace(setting, "URL", api.URL, 1), `auth: {bearer: "${COPY}"}`))
			p.env = []string{"COPY=copy-0123456789"}
			p.transform(0, "--dry-run").has("requests=2")
			for i, key := range []string{"first-0123456789", "second-0123456789"} {
				p.env = []string{"API_KEY=" + key, "COPY=copy-" + key}
				p.items(2+i, nil)
				p.remove("output.jsonl")
				p.leaks(key, p.transform(0).has(fmt.Sprint("requests=", 2-i)).output())
				x := api.take()[0]
				sent := x.request.URL.String() + x.request.Header.Get("X-Licence") + x.body.Raw
				equal(t, "the secret is sent", strings.Contains(sent, key), true)
			}
		})
	}
}

func TestAVariableThatHoldsASettingStaysInTheQuestion(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(1, nil)
	p.steps(step(api, `url: "${URL_WITH_KEY}"`, `query: {by: "${SORT_KEY}"}`))
	for _, env := range [][2]string{{"/a", "price"}, {"/a", "name"}, {"/b", "name"}} {
		p.env = []string{"URL_WITH_KEY=" + api.URL + env[0], "SORT_KEY=" + env[1]}
		p.transform(0).has("requests=1")
	}
}

func TestAReleasedAnswerMovesToItsKeyWithoutTheSecret(t *testing.T) {
	p, hosts := releasedProject(t)
	p.transform(0)
	hosts.take()
	p.env = append(p.env, "SHOP_API_KEY=second-key-0123456789")
	p.thresh(0, "cache", "prune", "job.yaml", "--unused")
	p.remove("output.jsonl")
	p.transform(0).has("requests=0")
	p.checkReleasedOutput()
}

func TestAVendorsVariableGoesOnlyToTheVendor(t *testing.T) {
	p, api := parallel(t), serve(t, failing(401, always))
	p.items(1, nil)
	p.env = []string{"OPENAI_API_KEY=hosted-0123456789", "DEEPL_AUTH_KEY=hosted-0123456789",
		"GOOGLE_MAPS_API_KEY=hosted-0123456789", "OLLAMA_API_KEY=own-0123456789"}
	for settings, want := range map[string]string{
		`preset: openai-embeddings`:                           "",
		`preset: deepl, with: {target_lang: DE}`:              "",
		`preset: google-geocode`:                              "",
		`preset: openai-embeddings, key: "${OPENAI_API_KEY}"`: "hosted-0123456789",
		`preset: ollama-embeddings, with: {model: m}`:         "own-0123456789",
	} {
		p.steps(fmt.Sprintf("    - {name: out, input: text, url: '%s', %s}", api.URL, settings))
		r := p.transform(77)
		sent := describeRequest(api.take()[0])
		equal(t, "a key is sent by "+settings, strings.Contains(sent, "0123456789"), want != "")
		equal(t, "the right key is sent by "+settings, strings.Contains(sent, want), true)
		equal(t, "the hint", strings.Contains(r.output(), "no key was sent"), want == "")
	}
}

func TestMaskingCutsNoWordOutOfAnAnswer(t *testing.T) {
	p := parallel(t)
	api := serve(t, func(x *exchange) {
		if x.holds("1") {
			x.reply(200, `{"result":"It fits anything."}`)
		} else {
			x.reply(200, `{"result":"You sent %s"}`, x.request.Header.Get("Authorization"))
		}
	})
	p.items(2, nil)
	p.steps(step(api, "auth: {bearer: anything}"))
	p.transform(0).has("masked=1").says("masked a secret in 1 place")
	equal(t, "answers", p.column("output.jsonl", "loud"), "It fits anything.,You sent Bearer [redacted]")
}

func TestAKeyIsMaskedHoweverItsEchoIsEscaped(t *testing.T) {
	echoes := `Ab%2Bcd/Ef12XyZ9%3D Ab%2bcd%2fEf12XyZ9%3d Ab&#43;cd&#x2F;Ef12XyZ9= Ab%252Bcd%252FEf12XyZ9%253D ` +
		`Ab+cd\\/Ef12XyZ9=`
	for status, exit := range map[int]int{200: 0, 400: 75} {
		p, api := newProject(t), serve(t, func(x *exchange) { x.reply(status, `{"result":"%s"}`, echoes) })
		p.env = []string{"GEO_API_KEY=Ab+cd/Ef12XyZ9="}
		p.items(1, nil)
		p.steps(step(api, `auth: {query: key, value: "${GEO_API_KEY}"}`))
		p.leaks("Ef12XyZ9", p.transform(exit).output())
	}
}

func TestAKeyThatNamesAFieldIsPartOfTheQuestion(t *testing.T) {
	p := parallel(t)
	api := serve(t, func(x *exchange) { x.json(shout{Result: x.request.URL.Query().Get("sort")}) })
	p.items(1, nil)
	p.steps(step(api, `query: {sort: "${SORT_KEY}"}`))
	for _, value := range []string{"population", "created_at"} {
		p.env = []string{"SORT_KEY=" + value}
		p.transform(0).has("requests=1")
		equal(t, "the result", p.column("output.jsonl", "loud"), value)
	}
}
