package extract

import (
	"regexp"
	"slices"

	"thresh/pipeline/jsonl"

	"github.com/tidwall/gjson"
)

var (
	// placeholder is what a page shows in the place of a value that it does not have yet.
	placeholder = regexp.MustCompile(`(?i)^\W{0,3}(?:` +
		`(?:loading|fetching|calculating|checking|updating|please wait|lädt|laden|wird geladen|chargement|cargando|` +
		`carregando|caricamento|загрузка)(?:(?: \pL+){0,3} ?(?:\.{2,}|…))|` +
		`loading|please wait|wird geladen|chargement|cargando|carregando|caricamento|загрузка|` +
		`(?:読み?込み?|ロード|取得|加载|加載|載入|로딩 ?|불러오는 )[中중](?:です)?|正在加载|` +
		`\{\{[^{}]*\}\}|(?-i:NaN|undefined)|\.{3}|…|•{3})\W{0,3}$`)
	// filler is what a skeleton may show, and a real page too.
	filler = regexp.MustCompile(
		`(?i)^(?:\D{0,3}0(?:[.,]0+)?\D{0,4}|[^\pL\d]{1,6}|n/?a|null|tb[ad]|placeholder|lorem ipsum.*)$`)
)

const longestPlaceholder = 60

// IsPlaceholder reports whether a value, or any within it, says that it is still to come.
func IsPlaceholder(value gjson.Result) bool {
	if value.Type != gjson.JSON {
		return len(value.Str) <= longestPlaceholder && placeholder.MatchString(value.Str)
	}
	for _, member := range value.ForEach {
		if IsPlaceholder(member) {
			return true
		}
	}
	return false
}

// MayBePlaceholder is IsPlaceholder, or a value such as 0 or a dash.
func MayBePlaceholder(value gjson.Result) bool {
	return IsPlaceholder(value) || value.Type != gjson.JSON && filler.MatchString(value.String())
}

// HasPlaceholder reports whether any value of the page's is one, counting those that did not fit their type.
func (r *Result) HasPlaceholder() bool {
	for _, item := range slices.Concat(r.Items, r.Withheld) {
		if IsPlaceholder(jsonl.View(item)) {
			return true
		}
	}
	isMisfit := func(m Misfit) bool { return placeholder.MatchString(m.Text) }
	inCard := func(link Link) bool { return link.Card != nil && IsPlaceholder(jsonl.View(link.Card)) }
	return slices.ContainsFunc(r.Misfits, isMisfit) || slices.ContainsFunc(r.Links, inCard)
}
