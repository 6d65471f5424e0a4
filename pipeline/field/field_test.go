package field

import (
	"testing"

	"github.com/tidwall/gjson"

	"thresh/pipeline/jsonl"
)

func TestNamesWorkAsTheyAreWritten(t *testing.T) {
	for _, name := range []string{
		"plain", "Street No.", "No. of rooms", "Size [cm]", "Price (USD)", "Price?", "Pr*", "Item #", "#", "@this",
		"a|b", `a\b`, "1) Name", "{x", "50%", "住所.", "..", "!true", "Address[1]", ".NET version",
	} {
		item := jsonl.AppendName([]byte(`{"Prices":"other"`), name)
		item = append(item, `"own"}`...)
		if got := New(name).In(gjson.ParseBytes(item)).Str; got != "own" {
			t.Errorf("%s gives %q in %s", name, got, item)
		}
	}
}

func TestPathsStillWork(t *testing.T) {
	item := gjson.Parse(`{"a.b":"flat","a":{"b":"nested"},"tags":["x","y"]}`)
	for path, want := range map[string]string{"a.b": "nested", `a\.b`: "flat", "tags.#": "2", "tags|@reverse|0": "y"} {
		if got := New(path).In(item).String(); got != want {
			t.Errorf("%s gives %q, want %q", path, got, want)
		}
	}
	for _, slip := range []string{"$.title", ".title", "data[0].text"} {
		if New(slip).Slip() == nil {
			t.Errorf("%s gets no hint", slip)
		}
	}
}
