package judge

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"thresh/collect/extract"
	"thresh/collect/journal"
	"thresh/pipeline/jsonl"
)

// An interstitial, such as a maintenance page or a waiting room, is known without its language:
// pages that had distinct items now give one and the same page. A visit that could be one of
// those gets a Look, and the crawl's end compares the looks.

const standsIn = "another page stands in its place, as a maintenance page or a waiting room does"

// judgeLook names the look of a page that no longer resembles what it was.
func (t *trial) judgeLook() {
	const mostRows = 2
	v := t.visit
	item, former := firstItem(&v.Result), t.formerItem()
	if item == nil || len(v.Items)+len(v.Withheld) > mostRows || !t.Type.IsSingle() && len(v.Links) > 0 {
		return
	}
	wasInterstitial := t.Earlier != nil && t.Earlier.Look != 0 && t.Earlier.Outcome != journal.Fetched
	switch {
	case former != nil && !t.isReplaced(former, item):
		// An interstitial may take one page tonight and another tomorrow.
		if t.Earlier.Outcome == journal.Fetched && t.Earlier.Was != 0 {
			v.Look, v.Was = t.Earlier.Look, t.Earlier.Was
		}
		return
	case former != nil:
		v.Was = t.hashOwnValues(former)
	case t.parsed.Sign() > extract.Captcha:
		v.Was = xxh3.HashString(t.URL) // its words are all that is known against it
	case !t.HasPrevious || t.Earlier != nil && !wasInterstitial:
		return
	}
	wording := t.parsed.Wording()
	v.Look = wording + t.hashOwnValues(item)
	if title := t.Type.TitleOf(item); title != "" && !t.keepsTitle() {
		v.Look = xxh3.HashStringSeed(withoutRequestIDs(title), wording)
	}
	switch {
	case wasInterstitial && v.Look == t.Earlier.Look && t.Earlier.Outcome == journal.Dead:
		v.Outcome = journal.Dead
		v.Retired = true
	case wasInterstitial && v.Look == t.Earlier.Look:
		v.Fail(journal.ReasonInterstitial, t.status, standsIn)
	case former != nil && t.hadWording(wording):
		v.Look, v.Was = 0, 0 // only its numbers have changed
	case former != nil && v.Final != "" && v.Final != t.known.Final:
		v.Displaced = !t.keepsTitle() && t.lostField(former, item)
	}
}

func withoutRequestIDs(title string) string {
	const shortestID = 8
	isID := func(word string) bool { return len(word) >= shortestID && strings.ContainsAny(word, "0123456789") }
	words := slices.DeleteFunc(strings.Fields(title), isID)
	if len(words) == 0 {
		return title
	}
	return strings.Join(words, " ")
}

func (t *trial) lostField(former, item []byte) bool {
	names, values := t.Type.OwnValues(former)
	for i, name := range names {
		if !jsonl.Blank(values[i]) && jsonl.Blank(jsonl.View(item).Get(gjson.Escape(name))) {
			return true
		}
	}
	return false
}

// isReplaced reports whether an item has another title, or other values in most of its fields.
func (t *trial) isReplaced(former, item []byte) bool {
	if slices.Equal(former, item) {
		return false
	}
	_, before := t.Type.OwnValues(former)
	_, after := t.Type.OwnValues(item)
	before = slices.DeleteFunc(before, jsonl.Blank)
	kept := 0
	for _, value := range before {
		if slices.ContainsFunc(after, func(other gjson.Result) bool { return other.Raw == value.Raw }) {
			kept++
		}
	}
	return 2*kept < len(before) || t.Type.TitleOf(former) != "" && !t.keepsTitle()
}

func (t *trial) hashOwnValues(item []byte) uint64 {
	_, values := t.Type.OwnValues(item)
	sum := uint64(1)
	for _, value := range values {
		sum = xxh3.HashStringSeed(value.Raw, sum)
	}
	return sum
}

// hadWording reports whether the page had these words when it was last believed.
func (t *trial) hadWording(wording uint64) bool {
	if t.Earlier.Outcome != journal.Fetched || t.EarlierPage == nil {
		return false
	}
	page := t.EarlierPage()
	if page == nil || len(page.Views) == 0 {
		return false
	}
	// The reader's own parser still holds the present page.
	other := Reader{Job: t.reader.Job}
	parsed, err := other.Parse(page, page.Views[len(page.Views)-1])
	return err == nil && parsed.Wording() == wording
}

// Looks gathers the looks of a crawl's visits. The zero value is ready to use.
type Looks struct {
	// replaced holds one item that each look has replaced, and standsIn the looks that have replaced two.
	replaced map[uint64]uint64
	standsIn map[uint64]bool
}

// Add takes in a visit.
func (l *Looks) Add(v *journal.Visit) {
	if l.replaced == nil {
		l.replaced = map[uint64]uint64{}
		l.standsIn = map[uint64]bool{}
	}
	first, known := l.replaced[v.Look]
	switch {
	case v.Look == 0:
	case v.Displaced || v.Outcome != journal.Fetched && !v.FailedFor(journal.ReasonEmpty):
		l.standsIn[v.Look] = true
	case v.Was == 0:
	case !known:
		l.replaced[v.Look] = v.Was
	case first != v.Was:
		l.standsIn[v.Look] = true
	}
}

// Condemn fails a visit if its look has turned out to be an interstitial's, and reports whether it did.
func (l *Looks) Condemn(v, earlier *journal.Visit) bool {
	if !l.standsIn[v.Look] || v.Outcome != journal.Fetched && !v.FailedFor(journal.ReasonEmpty) {
		return false
	}
	v.Fail(journal.ReasonInterstitial, 0, standsIn)
	v.Withhold(earlier)
	return true
}
