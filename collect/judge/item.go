package judge

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"thresh/collect/extract"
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

// ownID returns an item's id, if the page's own text gives it apart from the title, and else "".
func (t *trial) ownID(item []byte) string {
	if !t.Type.IsSingle() || len(t.Type.ID) != 1 || t.Type.ID[0] == "url" {
		return ""
	}
	if names, _ := t.Type.OwnValues(item); !slices.Contains(names, t.Type.ID[0]) {
		return ""
	}
	id := t.Type.IDOf(item, "", 0)
	if text := gjson.Parse(id).Str; text != "" && text == t.Type.TitleOf(item) {
		return ""
	}
	return id
}

// keepsTitle reports whether the page still gives the title, or the id, that it gave before.
func (t *trial) keepsTitle() bool {
	if id := t.ownID(t.formerItem()); id != "" && id == t.ownID(firstItem(&t.visit.Result)) {
		return true
	}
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
