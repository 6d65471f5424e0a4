package collect

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"thresh/collect/extract"
	"thresh/collect/fetch"
)

// judge says what a fetch amounts to, and whether a failure is worth another try.
func (r *reader) judge(t *task, page *fetch.Page, err error) (v *visit, transient bool) {
	v = &visit{
		URL:     t.url,
		Type:    t.kind.name,
		Sitemap: t.sitemap,
		Outcome: fetched,
		Rules:   t.kind.rules,
		Recipe:  t.kind.recipe,
		Hint:    t.hint,
	}
	status := 0
	if page != nil {
		status, v.Truncated = page.Status, page.Truncated
		if page.URL != t.url {
			v.Final = page.URL
		}
		if err == nil && !t.sitemap && status < 300 && page.IsPlainText() {
			err = fetch.Errorf(fetch.NotPage, "it is plain text, not a page")
		}
	}
	known, _ := errors.AsType[*fetch.Error](err)
	var found reading
	var unreadable error
	switch {
	case page == nil || len(page.Views) == 0 || known != nil && known.Kind != fetch.Missing:
	case t.sitemap && status < 300:
		found, unreadable = readSitemap(t.kind, page)
	default:
		found, unreadable = r.read(t.kind, page)
	}
	failByStatus := func(reason string) {
		v.fail(reason, status, fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
	}
	loggingIn := r.plan.config.Login != nil && !t.sitemap
	readsAsChallenge := found.sign == extract.Challenge && (!found.guest || status >= 300) && status < 500
	markedAsChallenge := page != nil && page.Header.Get("Cf-Mitigated") == "challenge"
	refusedAsGuest := status == http.StatusUnauthorized || status == http.StatusForbidden && found.guest
	sentOffSite := known != nil && known.Kind == fetch.OffSite

	switch {
	case status == http.StatusNotFound || status == http.StatusGone:
		if v.Outcome = dead; t.vital {
			failByStatus(reasonStatus)
		}
	case status == http.StatusTooManyRequests:
		failByStatus(reasonRateLimit)
	case readsAsChallenge || markedAsChallenge:
		v.fail(reasonChallenge, status, "the site answered with a challenge for bots")
	case loggingIn && (refusedAsGuest || sentOffSite):
		v.fail(reasonGuest, status, "the page is refused to us as to a guest")
	case status == http.StatusForbidden || status == http.StatusUnauthorized:
		failByStatus(reasonRefused)
	case status >= 300:
		failByStatus(reasonStatus)
		transient = status >= 500 || status == http.StatusRequestTimeout
	case found.sign == extract.Maintenance:
		v.fail(reasonMaintenance, status, "the site answered with a maintenance page")
	case err != nil:
		transient = v.noteError(t, cmp.Or(known, &fetch.Error{Kind: fetch.Network, Message: err.Error()}), r.plan)
	case unreadable != nil:
		v.fail(reasonUnreadable, status, unreadable.Error())
	case loggingIn && found.guest:
		check := r.plan.config.Login.Check.Text
		v.fail(reasonGuest, status, fmt.Sprintf("nothing matches %q, so this is a guest's page", check))
	default:
		v.Result = found.Result
	}
	return v, transient
}

func (v *visit) noteError(t *task, err *fetch.Error, plan *Plan) (transient bool) {
	switch {
	case err.Kind == fetch.Disallowed:
		v.Outcome = disallowed
	case (err.Kind == fetch.NotPage || err.Kind == fetch.OffSite) && !t.vital:
		v.Outcome = skipped
	default:
		v.fail(string(err.Kind), 0, plan.secrets.Message(err.Message))
	}
	passing := []fetch.Kind{fetch.Network, fetch.Timeout, fetch.Missing, fetch.Crashed, fetch.BrowserLost}
	return slices.Contains(passing, err.Kind)
}

// protect keeps an empty or failed page from costing the items that it had before.
func (v *visit) protect(kind *pageType, earlier *visit) {
	if earlier == nil || earlier.Type != v.Type {
		return
	}
	isList := v.Sitemap || kind.Each != nil || kind.Fields == nil
	if isList && earlier.Outcome == fetched && len(earlier.Items)+len(earlier.Links) > 0 {
		v.Emptied = v.Outcome != failed && len(v.Items)+len(v.Links) == 0
	}
	if len(earlier.Items) == 0 {
		return
	}
	if v.Outcome == fetched && len(v.Items) == 0 && v.Blank+len(v.Lacking) > 0 {
		message := "every field is empty: " + strings.Join(kind.Fields.Names(), ", ")
		if v.Blank == 0 {
			message = "the required field " + v.Lacking[0] + " is empty"
		}
		v.fail(reasonEmpty, http.StatusOK, message)
	}
	if v.Outcome == failed {
		v.Items, v.Final = earlier.Items, earlier.Final
	}
}
