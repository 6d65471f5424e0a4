package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"thresh/collect/browser"
	"thresh/collect/extract"
	"thresh/collect/fetch"
	"thresh/collect/urls"
	"thresh/pipeline"
	"thresh/pipeline/jobfile"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/words"
)

// Trial is what one page gives.
type Trial struct {
	URL   string            `json:"url"`
	Type  string            `json:"type"`
	Via   string            `json:"via"`
	Items []json.RawMessage `json:"items"`
	Links []extract.Link    `json:"links"`
	// Empty names the fields that no item has a value for.
	Empty   []string         `json:"empty_fields"`
	Misfits []extract.Misfit `json:"misfits,omitempty"`
	// HTTPWouldDo is null if there was no browser to compare with.
	HTTPWouldDo *bool    `json:"http_would_do"`
	Advice      []string `json:"advice,omitempty"`
}

// Try fetches one page, the first start if address is empty, and writes nothing.
// Without typeName, the page is taken for the type that suits it best.
func (p *Plan) Try(ctx context.Context, address, typeName string, say func(string, ...any)) (*Trial, error) {
	t, err := p.trialTask(address, typeName)
	if err != nil {
		return nil, err
	}
	w := &visitor{reader: reader{plan: p}}
	if w.site, err = p.openSite(ctx, say); err != nil {
		return nil, err
	}
	defer w.site.close()
	if p.config.Robots {
		rules, _, err := w.site.fetchRobots(ctx, urls.Origin(t.url))
		if err != nil {
			return nil, pipeline.Errorf(pipeline.RetryLater,
				"robots.txt is not available, which means not now: %w", err)
		}
		if !rules.Allows(urls.Target(t.url)) {
			return nil, pipeline.Errorf(pipeline.BadData, "robots.txt disallows %s", t.url)
		}
	}
	if t.sitemap {
		if t, err = w.firstInSitemap(ctx, t); err != nil {
			return nil, err
		}
	}
	if t.kind == nil {
		if t.kind, err = w.likeliestType(ctx, t.url); err != nil {
			return nil, err
		}
	}
	return w.try(ctx, t)
}

func (p *Plan) trialTask(address, typeName string) (*task, error) {
	first := p.seeds[0]
	t := &task{url: first.url, kind: first.kind, sitemap: first.sitemap, vital: true}
	if address != "" {
		var ok bool
		if t.url, ok = urls.NewBase(first.url, p.charset).Page(address); !ok {
			return nil, pipeline.Errorf(pipeline.Usage, "%q is not an http(s) address", address)
		}
		t.kind, t.sitemap = nil, false
		if at := slices.IndexFunc(p.seeds, func(s seed) bool { return s.url == t.url }); at >= 0 {
			t.kind, t.sitemap = p.seeds[at].kind, p.seeds[at].sitemap
		}
	}
	if typeName != "" {
		if t.kind = p.typeNamed(typeName); t.kind == nil {
			hint := jobfile.Suggest(typeName, p.config.Pages.Names())
			return nil, pipeline.Errorf(pipeline.Usage, "there is no page type %q; %s", typeName, hint)
		}
	}
	return t, nil
}

// once fetches a page one way, logging in again if it must.
func (w *visitor) once(ctx context.Context, t *task, way way) (*visit, error) {
	for t.lapses = 0; ; t.lapses++ {
		e := &errand{task: t, way: way}
		if err := w.fetch(ctx, e); err != nil || ctx.Err() != nil {
			return nil, pipeline.GraverError(err, context.Cause(ctx))
		}
		if !e.visit.failedFor(reasonGuest) || t.lapses > 0 {
			return e.visit, nil
		}
	}
}

func (v *visit) asError() error {
	code := pipeline.RetryLater
	if v.Failure.Status/100 == 4 && !v.failedFor(refusals...) {
		code = pipeline.BadData
	}
	return pipeline.Errorf(code, "%s: %s", v.URL, v.Failure.Message)
}

func (w *visitor) firstInSitemap(ctx context.Context, t *task) (*task, error) {
	const deepest = 5
	f := newFrontier(w.plan, 0)
	for range deepest {
		v, err := w.once(ctx, t, viaHTTP)
		if err != nil {
			return nil, err
		}
		if v.Failure != nil {
			return nil, v.asError()
		}
		if at := slices.IndexFunc(v.Links, func(link extract.Link) bool { return f.target(t, link) != nil }); at >= 0 {
			if t = f.target(t, v.Links[at]); !t.sitemap {
				return t, nil
			}
		}
	}
	return nil, pipeline.Errorf(pipeline.BadData, "%s names no page that the job follows", t.url)
}

// likeliestType reads a page as each type, and returns the one that finds the most of what it looks for.
func (w *visitor) likeliestType(ctx context.Context, address string) (*pageType, error) {
	best, bestScore := w.plan.types[0], -1.0
	if len(w.plan.types) == 1 {
		return best, nil
	}
	if _, err := w.site.session(ctx); err != nil {
		return nil, err
	}
	e := &errand{task: &task{url: address, kind: &pageType{PageConfig: &PageConfig{}}}, way: viaHTTP}
	if w.plan.needsBrowser() {
		e.way = viaBrowser
	}
	page, tab, _ := w.get(ctx, e, fetch.Request{})
	if tab != nil {
		tab.Release()
	}
	for i := 0; page != nil && i < len(w.plan.types); i++ {
		kind := w.plan.types[i]
		found, _ := w.read(kind, page)
		sought := len(kind.Fields) + len(kind.Follow)
		missing := len(emptyFields(kind, found.Result)) + len(emptyFollows(kind, found.Result))
		score := float64(sought-missing) / float64(sought)
		if score > bestScore || score == bestScore && len(kind.Fields) > len(best.Fields) {
			best, bestScore = kind, score
		}
	}
	return best, e.err
}

func emptyFields(kind *pageType, result extract.Result) []string {
	return slices.DeleteFunc(kind.Fields.Names(), func(name string) bool {
		for _, item := range result.Items {
			if !jsonl.Blank(jsonl.View(item).Get(gjson.Escape(name))) {
				return true
			}
		}
		return false
	})
}

func emptyFollows(kind *pageType, result extract.Result) []string {
	return slices.DeleteFunc(kind.Follow.Names(), func(name string) bool {
		return slices.ContainsFunc(result.Links, func(link extract.Link) bool { return link.Type == name })
	})
}

func (w *visitor) try(ctx context.Context, t *task) (*Trial, error) {
	trial := &Trial{Type: t.kind.name, Via: string(byHTTP), Items: []json.RawMessage{}, Links: []extract.Link{}}
	overHTTP, err := w.once(ctx, t, viaHTTP)
	if err != nil {
		return nil, err
	}
	v := overHTTP
	if _, missing := browser.Find(w.plan.config.Browser.Path); t.kind.render != byHTTP || missing == nil {
		time.Sleep(w.plan.config.Pace.Std())
		rendered, err := w.once(ctx, t, viaBrowser)
		if err == nil && rendered.Failure == nil {
			trial.HTTPWouldDo = new(sameContent(overHTTP, rendered))
		}
		if t.kind.render != byHTTP {
			if v, trial.Via = rendered, string(byBrowser); err != nil {
				return nil, err
			}
		}
	}
	if v.Failure != nil {
		return nil, v.asError()
	}
	trial.describe(t, v, newFrontier(w.plan, 0))
	return trial, nil
}

func (trial *Trial) describe(t *task, v *visit, f *frontier) {
	advise := func(advice string) { trial.Advice = append(trial.Advice, advice) }
	trial.URL, trial.Empty, trial.Misfits = v.address(), emptyFields(t.kind, v.Result), v.Misfits
	for _, item := range v.Items {
		fields := jsonl.View(item)
		id := cmp.Or(t.kind.idOf(fields, v.address()), "null")
		trial.Items = append(trial.Items, append(appendItem(nil, id, v.address(), fields), '}'))
	}
	for _, link := range v.Links {
		if f.target(t, link) != nil {
			trial.Links = append(trial.Links, link)
		}
	}
	if outside := len(v.Links) - len(trial.Links); outside > 0 {
		advise(words.Count(outside, "link") +
			" would not be followed: files, other hosts, or outside include and exclude")
	}
	for _, name := range emptyFollows(t.kind, v.Result) {
		advise("follow finds no link to a page of type " + name)
	}
	if len(v.Lacking) > 0 {
		advise(words.Count(len(v.Lacking), "item") + " left out for lack of the required field " + v.Lacking[0])
	}
	if t.kind.Each != nil && t.kind.ID == nil {
		advise("these items have no id, so any edit makes one gone and another new; " +
			"add id: with a field that tells them apart")
	}
}
