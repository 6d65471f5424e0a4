package main

import (
	"os"
	"strings"
	"testing"
)

func quiet(*exchange) {}

func (p *project) addWebhook(hook *server, when string) {
	job, err := os.ReadFile(p.path("job.yaml"))
	p.must(err)
	p.job("%snotify: {webhook: %q, when: %s}\n", job, hook.URL, when)
}

// toldOnce fails unless the webhook has had one call since it was last looked at, with that in its text.
func (p *project) toldOnce(hook *server, fragment string) {
	p.Helper()
	calls := hook.take()
	if len(calls) != 1 {
		p.Fatalf("the webhook had %d calls, want one with %q", len(calls), fragment)
	}
	if text := calls[0].body.Get("text").Str; !strings.Contains(text, fragment) {
		p.Errorf("the webhook was told %q, want %q", text, fragment)
	}
}

func TestTheThirdDeadNightReachesTheWebhook(t *testing.T) {
	down := func(x *exchange) { x.reply(503, "down") }
	p, site, hook := parallel(t), serve(t, down), serve(t, quiet)
	p.crawl(site, shopPages)
	p.addWebhook(hook, "needs-person")
	for range 2 {
		site.set(down)
		p.collect(75).has("stopped=site_down")
		p.collect(75)
		p.collect(2, "--no-such-flag")
		p.toldOnce(hook, "--no-such-flag")
		p.collect(75)
		p.toldOnce(hook, "3rd run in a row")
		p.collect(75)
		site.set(shop{count: 2}.handle)
		p.collect(0)
		equal(t, "later calls", hook.calls(), 0)
	}
}

func TestALastingOutageOfAnAPIReachesTheWebhook(t *testing.T) {
	for name, c := range map[string]struct {
		handle  func(*exchange)
		items   int
		stopped string
	}{
		"a step that is stopped":  {failing(503, always), 40, "api_error"},
		"one item that fails":     {failing(400, always), 1, "null"},
		"timeouts":                {(*exchange).hang, 1, "null"},
		"a rate limit that lasts": {failing(429, always), 1, "rate_limit"},
	} {
		t.Run(name, func(t *testing.T) {
			p, hook := parallel(t), serve(t, quiet)
			p.items(c.items, nil)
			p.steps(step(serve(t, c.handle), "timeout: 500ms"))
			p.addWebhook(hook, "needs-person")
			p.transform(75).has("stopped=" + c.stopped)
			p.transform(75)
			equal(t, "early calls", hook.calls(), 0)
			p.transform(75)
			p.toldOnce(hook, "3rd run in a row")
			p.transform(75)
			equal(t, "later calls", hook.calls(), 0)
		})
	}
}

func TestARowIsToldUntilItIsDeliveredAndOnceForEachCause(t *testing.T) {
	p, api, hook := parallel(t), serve(t, failing(503, always)), serve(t, failing(500, always))
	p.items(1, nil)
	p.steps(step(api))
	p.addWebhook(hook, "needs-person")
	p.transform(75)
	p.transform(75)
	p.transform(75).says("the webhook was not delivered: HTTP 500")
	p.toldOnce(hook, "3rd run in a row")
	hook.set(quiet)
	p.transform(75)
	p.toldOnce(hook, "4th run in a row")
	api.set(failing(429, always))
	p.transform(75)
	p.toldOnce(hook, "(rate_limit)")
	api.set(failing(503, always))
	p.transform(75)
	equal(t, "calls for a cause that was told", hook.calls(), 0)
}

func TestNotOKSendsEveryRunOfARow(t *testing.T) {
	p, hook := parallel(t), serve(t, quiet)
	p.items(1, nil)
	p.steps(step(serve(t, failing(503, always))))
	p.addWebhook(hook, "not-ok")
	for range 4 {
		p.transform(75)
	}
	equal(t, "calls", hook.calls(), 4)
}

func TestAnInputThatHasLostItsItemsNeedsAPerson(t *testing.T) {
	p, api, hook := parallel(t), serve(t, upper), serve(t, func(*exchange) {})
	p.job("notify: {webhook: %s}\ntransform:\n  input: in.jsonl\n  steps:\n%s", hook.URL, step(api))
	p.items(4, nil)
	p.transform(0)
	equal(t, "messages after a good night", hook.calls(), 0)
	p.items(0, nil)
	p.transform(0).has("kept=4")
	equal(t, "messages", hook.calls(), 1)
}
