package extract

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"thresh/pipeline/jsonl"
	"thresh/pipeline/words"
)

// ErrorIn returns the error that a page holds in the place of its type's content, or "".
// It is for a page that gave nothing.
func (p *Page) ErrorIn(kind *Type) string {
	lists := jsonLists(kind)
	if p.root.node != nil {
		if len(lists) > 0 && !slices.ContainsFunc(lists, p.hasList) {
			return "the page is not the JSON that its type reads"
		}
		return ""
	}
	// An API may leave out a list that is empty, but then has nothing to say about it.
	explains := !slices.ContainsFunc(lists, p.hasList)
	failed := false
	p.root.value.ForEach(func(name, value gjson.Result) bool {
		isSentence := strings.Contains(value.Str, " ")
		failed = reportsError(strings.ToLower(name.Str), value) || explains && isSentence
		return !failed
	})
	if !failed {
		return ""
	}
	return "the page holds an error: " + words.Excerpt(p.root.value.Raw, 200)
}

func (p *Page) hasList(list *Locator) bool { return jsonAt(p.root, string(list.JSON)).Exists() }

// jsonLists returns the locators by which a type finds rows or cards in a page that is JSON.
func jsonLists(kind *Type) []*Locator {
	lists := []*Locator{kind.Each}
	for _, entry := range kind.Follow {
		for i := range entry.Value {
			lists = append(lists, entry.Value[i].Each)
		}
	}
	return slices.DeleteFunc(lists, func(l *Locator) bool {
		return l == nil || l.JSON == "" || l.findsNodes() || l.XHR != ""
	})
}

func reportsError(name string, value gjson.Result) bool {
	isSet := !jsonl.Blank(value) && !slices.Contains([]string{"false", "0", `"0"`, "[]", "{}"}, value.Raw)
	switch {
	case strings.HasPrefix(name, "err") || name == "exception" || name == "fault":
		return isSet && !slices.Contains([]string{"ok", "none", "success"}, strings.ToLower(value.Str))
	case name == "ok" || name == "success":
		return value.Type == gjson.False
	case name == "status" || name == "code" || name == "statuscode" || name == "status_code":
		isFailure := slices.Contains([]string{"error", "fail", "failed", "failure"}, strings.ToLower(value.Str))
		return isFailure || value.Int() >= 400 && value.Int() < 600 && value.Int() != 404
	}
	return false
}
