package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestARefusedRunReachesStatusAndTheWebhook(t *testing.T) {
	for name, c := range map[string]struct {
		setting, says string
		flags         []string
		// statusExit is 2 where the job does not load for status either.
		statusExit, calls int
	}{
		"an unset key":     {`auth: {bearer: "${THRESH_UNSET}"}`, "THRESH_UNSET", nil, 0, 1},
		"an unknown key":   {"paec: 0", `"paec"`, nil, 2, 1},
		"a mistyped flag":  {"pace: 0", "--jsno", []string{"--jsno"}, 0, 1},
		"a missing input":  {"pace: 0", "cannot read the input", []string{"--input", "none.jsonl"}, 0, 1},
		"what is not YAML": {"pace: [", "not valid YAML", nil, 2, 1},
		"a repeated key":   {"pace: 0\n      pace: 1", "already set", nil, 2, 1},
	} {
		t.Run(name, func(t *testing.T) {
			p, api, hook := parallel(t), serve(t, upper), serve(t, func(*exchange) {})
			const job = "notify: %s\ntransform:\n  input: in.jsonl\n  steps:\n%s"
			p.items(1, nil)
			p.job(job, hook.URL, step(api))
			p.transform(0)
			p.job(job, hook.URL, step(api, c.setting))
			p.thresh(2, append([]string{"transform", "job.yaml"}, c.flags...)...)

			status := p.thresh(c.statusExit, "status", "job.yaml").stdout.String()
			equal(t, "status says so", strings.Contains(status, "refused") && strings.Contains(status, c.says), true)
			equal(t, "exits", p.column("runs.jsonl", "exit"), "0,2")
			calls := hook.take()
			equal(t, "calls of the webhook", len(calls), c.calls)
			for _, x := range calls {
				equal(t, "it is told why", strings.Contains(x.body.Get("text").Str, c.says), true)
			}
		})
	}
}

func TestARefusalIsNoNight(t *testing.T) {
	p, site, hook := parallel(t), serve(t, shop{count: 2}.handle), serve(t, func(*exchange) {})
	job := fmt.Sprintf("notify: %s\ncollect:\n  start: ${SITE}/list/1\n  render: http\n  pace: 0\n  pages:%s"+
		"transform:\n  steps:\n%s", hook.URL, shopPages, step(serve(t, upper), "input: title"))
	p.write("job.yaml", job)
	p.env = []string{"SITE=" + site.URL}
	p.thresh(0, "run", "job.yaml")
	p.env = nil
	p.thresh(2, "run", "job.yaml")
	p.thresh(2, "transform", "job.yaml", "--dry-run", "--refresh", "none")
	equal(t, "calls of the webhook", hook.calls(), 1)
	p.thresh(0, "status", "job.yaml", "--json").has("collect.run.exit=2 transform.run.exit=2").says("thresh run")
	p.thresh(0, "export", "job.yaml", "--changed", "--format", "json").has("#=2")
}
