package judge

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"thresh/collect/extract"
	"thresh/collect/journal"
	"thresh/collect/urls"
	"thresh/pipeline/jsonl"
)

// firstItem returns a result's first item, counting one that lacks a required field, or nil.
func firstItem(result *extract.Result) []byte {
	if len(result.Items) > 0 {
		return result.Items[0]
	}
	if len(result.Withheld) > 0 {
		return result.Withheld[0]
	}
	return nil
}

// formerItem returns the first item that the page gave before, or nil.
func (t *trial) formerItem() []byte {
	if t.known == nil {
		return nil
	}
	return firstItem(&t.known.Result)
}

// keepsTitle reports whether the page still gives the title that it gave before.
func (t *trial) keepsTitle() bool {
	title := t.Type.TitleOf(t.formerItem())
	_, values := t.Type.OwnValues(firstItem(&t.visit.Result))
	return title != "" && slices.ContainsFunc(values, func(value gjson.Result) bool { return value.Str == title })
}

// isScant reports whether the page gave at most an item with half of its fields.
func (t *trial) isScant() bool {
	v := t.visit
	if len(v.Items)+len(v.Withheld) > 1 {
		return false
	}
	_, values := t.Type.OwnValues(firstItem(&v.Result))
	blank := 0
	for _, value := range values {
		if jsonl.Blank(value) || value.Type == gjson.False {
			blank++
		}
	}
	return 2*blank >= len(values)
}

// lostTitle reports whether an item's page had a title, and no longer shows it.
func (t *trial) lostTitle() bool {
	former := t.Type.TitleOf(t.formerItem())
	return t.Type.IsSingle() && former != "" && !strings.Contains(t.title(), former) && !t.keepsTitle()
}

func (t *trial) title() string { return t.Type.TitleOf(firstItem(&t.visit.Result)) }

// sign returns what the page's words say that it is, unless what it gave speaks against that.
func (t *trial) sign() extract.Sign {
	v := t.visit
	if t.parsed == nil || t.status < 300 && t.keepsTitle() {
		return extract.Ordinary
	}
	sign := t.parsed.Sign()
	switch {
	case sign == extract.ChallengeScript || sign == extract.Captcha && (v.IsEmpty() || t.status >= 300):
		return extract.Challenge
	case sign == extract.Ordinary || sign == extract.Captcha:
		return extract.Ordinary
	case t.status >= 300 || !t.speaksAgainstWords():
		return sign
	}
	return extract.Ordinary
}

// speaksAgainstWords reports whether a page with the words of a block or an outage is something else.
func (t *trial) speaksAgainstWords() bool {
	v := t.visit
	if t.Type.IsSingle() && t.isSoft404() {
		return true
	}
	isReplaced := t.lostTitle() || t.Earlier.WasLetGo()
	isScant := t.isScant() && (isReplaced || len(v.Links)+len(v.WithheldLinks) == 0)
	if extract.SignIn(t.parsed.Heading()) != extract.Ordinary {
		return !isReplaced && !isScant
	}
	// Words in the body may be about the item, or belong to a form.
	hasOwnTitle := t.Type.IsSingle() && t.title() != "" && !isReplaced
	return hasOwnTitle || !isScant
}

// judgeContent deals with a page that came well, but may not be what was asked for.
func (t *trial) judgeContent() {
	v := t.visit
	mayBeGone := t.Type.IsSingle() && !t.Required
	// An app may show "not found" for any request that fails, so those come first.
	t.judgeRequests()
	switch {
	case v.Outcome == journal.Failed:
	case t.known != nil && t.known.Format != "" && t.known.Format != v.Format:
		v.Fail(journal.ReasonNotPage, t.status, "it was "+t.known.Format+" and is now "+v.Format)
	case mayBeGone && t.isSoft404():
		v.Outcome = journal.Dead
		v.NotFound = true
	case t.Type.IsSingle() && t.isSoft404():
		v.Fail(journal.ReasonStatus, t.status, "the page says that it was not found")
	case mayBeGone && t.leadsToList():
		v.Outcome = journal.Dead
	case t.listLeadsHome():
		v.Result = extract.Result{}
	case t.endsOnError():
		v.Stalled = t.parsed.ErrorBeside()
	case v.IsEmpty() && t.parsed.ErrorIn(t.Type) != "":
		t.failForNow(journal.ReasonErrorPage, t.parsed.ErrorIn(t.Type))
	}
	if v.Outcome == journal.Fetched {
		t.judgeLook()
	}
	if v.Outcome == journal.Fetched {
		t.judgeLoss()
	}
}

// listLeadsHome reports whether a list has begun to redirect to the home page, whose cards are not its own.
func (t *trial) listLeadsHome() bool {
	v := t.visit
	isNew := t.known != nil && v.Final != "" && v.Final != t.known.Final && v.Submitted == 0
	return isNew && !t.Type.IsSingle() && urls.IsHome(v.Final) && !urls.IsHome(urls.Path(t.URL))
}

// endsOnError reports whether a page has rows, but an error in the place of its paging.
func (t *trial) endsOnError() bool {
	v := t.visit
	isPaged := !t.Type.IsSingle() && t.Type.Follows(t.Type.Name)
	return isPaged && v.Digest == 0 && !v.IsEmpty() && t.parsed.ErrorBeside() != ""
}

// isSoft404 reports whether a page with the status 200 says that it does not exist.
func (t *trial) isSoft404() bool {
	former, title := t.Type.TitleOf(t.formerItem()), t.title()
	// An article about "404 Not Found" may change its title.
	if former != "" && (!t.lostTitle() || extract.SaysNotFound(former)) {
		return false
	}
	heading := t.parsed.Heading()
	inHeading := extract.SaysNotFound(heading)
	if former != "" || t.Earlier != nil && t.Earlier.NotFound {
		return inHeading || t.isScant() && extract.SaysNotFound(t.parsed.ShortText())
	}
	// With no former title to go by, the words need something beside them.
	const mostWords = 5
	isAllItSays := title == "" || extract.SaysNotFound(title) && len(strings.Fields(title)) <= mostWords
	return inHeading && isAllItSays && (t.isScant() || strings.Contains(heading, "404") || extract.NamesPage(title))
}

// leadsToList reports whether an item's page redirects to the home page, or to a list of such items.
func (t *trial) leadsToList() bool {
	v := t.visit
	if v.Final == "" || v.Submitted > 0 || t.keepsTitle() {
		return false
	}
	// In a crawl of whatever pages a site has, a folder's page is as good as any.
	isAnyPage := t.Type.Follows(t.Type.Name) && t.Type == t.reader.Types[0]
	leadsHome := urls.IsHome(v.Final) && !urls.IsHome(t.URL)
	if leadsHome || urls.IsAbove(v.Final, t.URL) && !isAnyPage {
		return true
	}
	didSoBefore := t.Earlier != nil && t.Earlier.Outcome == journal.Dead && t.Earlier.Final != ""
	// A page that has moved may show related items, but then is still the item, or a whole one.
	isOther := t.isScant() || didSoBefore || t.lostTitle() && t.keptValues(t.formerItem(), firstItem(&v.Result)) == 0
	return slices.ContainsFunc(t.reader.Types, func(kind *extract.Type) bool { return t.readsAsListOf(kind, isOther) })
}

// readsAsListOf reports whether a list type finds cards on the page and, unless it is another item than it was, paging.
func (t *trial) readsAsListOf(kind *extract.Type, isOther bool) bool {
	if kind == t.Type || !kind.Follows(t.Type.Name) {
		return false
	}
	result, _ := t.parsed.Extract(kind)
	cards := slices.DeleteFunc(result.Links, func(link extract.Link) bool { return link.Type != t.Type.Name })
	const fullList = 10
	return len(cards) > 1 && isOther || len(cards) >= fullList && result.Digest != 0
}

// judgeLoss fails a page that had an item, and now has it blank or without a required field.
func (t *trial) judgeLoss() {
	v := t.visit
	if t.known == nil || len(t.known.Items) == 0 || len(v.Items) > 0 {
		return
	}
	result := v.Result
	switch {
	case t.Type.IsSingle() && len(v.Lacking) > 0:
		v.Fail(journal.ReasonEmpty, t.status, "the required field "+v.Lacking[0]+" is empty")
	case v.Blank > 0 && len(v.Withheld) == 0:
		v.Fail(journal.ReasonEmpty, t.status, "every field is empty: "+strings.Join(t.Type.Fields.Names(), ", "))
	}
	// It counts if the loss is believed.
	v.Result = result
}
