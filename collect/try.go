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
	"thresh/collect/frontier"
	"thresh/collect/hosts"
	"thresh/collect/journal"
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
	site, err := p.openSite(ctx, nil, say)
	if err != nil {
		return nil, err
	}
	defer site.close()
	w := worker{plan: p, site: site}.withReader()
	if err := site.checkRobots(ctx, t.URL); err != nil {
		return nil, err
	}
	if t.Sitemap {
		t, err = w.firstInSitemap(ctx, t)
	}
	if err == nil && t.Type == nil {
		t.Type, err = w.likeliestType(ctx, t.URL)
	}
	if err != nil {
		return nil, err
	}
	return w.try(ctx, t)
}

func (s *site) checkRobots(ctx context.Context, address string) error {
	if !s.plan.config.Robots {
		return nil
	}
	rules, _, err := s.robots.Read(ctx, urls.Origin(address))
	if err != nil {
		return pipeline.Errorf(pipeline.RetryLater, "%w", err)
	}
	if !rules.Allows(urls.Target(address)) {
		return pipeline.Errorf(pipeline.BadData, "robots.txt disallows %s", address)
	}
	return nil
}

func (p *Plan) trialTask(address, typeName string) (*frontier.Task, error) {
	seed := p.seeds[0]
	if address != "" {
		resolved, ok := urls.NewBase(seed.URL, p.charset).Page(p.secrets.URL(address))
		if !ok {
			return nil, pipeline.Errorf(pipeline.Usage, "%q is not an http(s) address", p.secrets.Message(address))
		}
		seed = frontier.Seed{URL: resolved}
		if at := slices.IndexFunc(p.seeds, func(s frontier.Seed) bool { return s.URL == resolved }); at >= 0 {
			seed = p.seeds[at]
		}
	}
	if typeName != "" {
		kind := p.typeNamed(typeName)
		if kind == nil {
			hint := jobfile.Suggest(typeName, p.config.Pages.Names())
			return nil, pipeline.Errorf(pipeline.Usage, "there is no page type %q; %s", typeName, hint)
		}
		seed.Type = kind.Type
	}
	return &frontier.Task{URL: seed.URL, Type: seed.Type, Sitemap: seed.Sitemap, Required: true}, nil
}

// once fetches a page one way, logging in again if it must.
func (w *worker) once(ctx context.Context, t *frontier.Task, method method) (*journal.Visit, error) {
	for turn := (hosts.Turn{Final: true}); ; turn.Lapsed = true {
		a := &attempt{task: t, kind: w.plan.typeNamed(t.Type.Name), method: method, turn: &turn}
		if err := w.visit(ctx, a); err != nil || ctx.Err() != nil {
			return nil, pipeline.GraverError(err, context.Cause(ctx))
		}
		if !a.visit.FailedFor(journal.ReasonGuest) || turn.Lapsed {
			return a.visit, nil
		}
	}
}

func errorOf(v *journal.Visit) error {
	code := pipeline.RetryLater
	if v.Failure.Status/100 == 4 && !v.FailedFor(journal.Refusals...) {
		code = pipeline.BadData
	}
	return pipeline.Errorf(code, "%s: %s", v.URL, v.Failure.Message)
}

func (w *worker) firstInSitemap(ctx context.Context, t *frontier.Task) (*frontier.Task, error) {
	const deepest = 5
	f := w.plan.newFrontier(0, nil)
	for range deepest {
		v, err := w.once(ctx, t, viaHTTP)
		if err != nil {
			return nil, err
		}
		if v.Failure != nil {
			return nil, errorOf(v)
		}
		at := slices.IndexFunc(v.Links, func(link extract.Link) bool { return f.Target(t, link) != nil })
		if at < 0 {
			break
		}
		t = f.Target(t, v.Links[at])
		if !t.Sitemap {
			return t, nil
		}
	}
	return nil, pipeline.Errorf(pipeline.BadData, "%s names no page that the job follows", t.URL)
}

// likeliestType reads a page as each type, and returns the one that finds the most of what it looks for.
func (w *worker) likeliestType(ctx context.Context, address string) (*extract.Type, error) {
	best, bestScore := w.plan.types[0].Type, -1.0
	if len(w.plan.types) == 1 {
		return best, nil
	}
	if _, err := w.site.login.Session(ctx); err != nil {
		return nil, err
	}
	a := &attempt{task: &frontier.Task{URL: address}, kind: &pageType{config: &PageConfig{}}, turn: &hosts.Turn{}}
	a.method = viaHTTP
	if w.plan.needsBrowser() {
		a.method = viaBrowser
	}
	// Whatever went wrong will go wrong again, and be said, when the page is tried as that type.
	page, _ := w.get(ctx, a, nil)
	page.Close()
	for i := 0; page != nil && i < len(w.plan.types); i++ {
		kind := w.plan.types[i].Type
		found, _, _ := w.reader.Read(kind, page)
		sought := len(kind.Fields) + len(kind.Follow)
		missing := len(emptyFields(kind, found)) + len(emptyFollows(kind, found))
		score := float64(sought-missing) / float64(sought)
		if score > bestScore || score == bestScore && len(kind.Fields) > len(best.Fields) {
			best, bestScore = kind, score
		}
	}
	return best, nil
}

func emptyFields(kind *extract.Type, result extract.Result) []string {
	return slices.DeleteFunc(kind.Fields.Names(), func(name string) bool {
		for _, item := range result.Items {
			if !jsonl.Blank(jsonl.View(item).Get(gjson.Escape(name))) {
				return true
			}
		}
		return false
	})
}

func emptyFollows(kind *extract.Type, result extract.Result) []string {
	return slices.DeleteFunc(kind.Follow.Names(), func(name string) bool {
		return slices.ContainsFunc(result.Links, func(link extract.Link) bool { return link.Type == name })
	})
}

func (w *worker) try(ctx context.Context, t *frontier.Task) (*Trial, error) {
	render := w.plan.typeNamed(t.Type.Name).render
	trial := &Trial{Type: t.Type.Name, Via: string(byHTTP), Items: []json.RawMessage{}, Links: []extract.Link{}}
	overHTTP, err := w.once(ctx, t, viaHTTP)
	if err != nil {
		return nil, err
	}
	v := overHTTP
	if _, missing := browser.Find(w.plan.config.Browser.Path); render != byHTTP || missing == nil {
		time.Sleep(w.plan.config.Pace.Std())
		rendered, err := w.once(ctx, t, viaBrowser)
		if err == nil && rendered.Failure == nil {
			trial.HTTPWouldDo = new(sameContent(overHTTP, rendered))
		}
		if render != byHTTP {
			if err != nil {
				return nil, err
			}
			v = rendered
			trial.Via = string(byBrowser)
		}
	}
	if v.Failure != nil {
		return nil, errorOf(v)
	}
	trial.describe(t, v, w.plan.newFrontier(0, nil))
	return trial, nil
}

func (trial *Trial) describe(t *frontier.Task, v *journal.Visit, f *frontier.Frontier) {
	advise := func(advice string) { trial.Advice = append(trial.Advice, advice) }
	trial.URL, trial.Empty, trial.Misfits = v.Address(), emptyFields(t.Type, v.Result), v.Misfits
	twins := map[string]int{}
	for _, item := range v.Items {
		id := cmp.Or(t.Type.IDOf(item, v.Address(), twins[string(item)]), "null")
		twins[string(item)]++
		trial.Items = append(trial.Items, append(extract.AppendItem(nil, id, v.Address(), item), '}'))
	}
	for _, link := range v.Links {
		if f.Target(t, link) != nil {
			trial.Links = append(trial.Links, link)
		}
	}
	if outside := len(v.Links) - len(trial.Links); outside > 0 {
		advise(words.Count(outside, "link") +
			" would not be followed: files, other hosts, or outside include and exclude")
	}
	for _, name := range emptyFollows(t.Type, v.Result) {
		advise("follow finds no link to a page of type " + name)
	}
	for _, idle := range v.Idle {
		if idle.Button {
			advise(idle.Selector + " matches a button, not a link; put it under scroll: {more: ...}")
		} else if idle.Key == "scroll.more" {
			advise("scroll.more: nothing matches " + idle.Selector)
		}
	}
	if v.Stalled != "" {
		advise("scrolling ended early, as " + v.Stalled)
	}
	if len(v.Lacking) > 0 {
		advise(words.Count(len(v.Lacking), "item") + " left out for lack of the required field " + v.Lacking[0])
	}
	if t.Type.Each != nil && t.Type.ID == nil {
		advise("these items have no id, so any edit makes one gone and another new; " +
			"add id: with a field that tells them apart")
	}
}
