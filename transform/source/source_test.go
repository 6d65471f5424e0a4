package source

import (
	"encoding/json"
	"strings"
	"testing"
)

// Whatever comes in, each record is a JSON object that reads back the same, or has a problem and a line.
func FuzzScan(f *testing.F) {
	for _, seed := range []string{"id,text\n1,\"a\"\"b\"\n2,c\"d", "sep=;\nid;text\n1;2;3", `[{"id":1},2,{"a":`, "{\n\"id\":1}\n{}", "\xff\xfe{\x00}\x00"} {
		f.Add(seed, true)
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, text string, table bool) {
		source, err := Open(Options{Path: "-", Stdin: strings.NewReader(text), Format: map[bool]string{true: "csv"}[table], Columns: []string{"text"}})
		if err != nil {
			t.Fatal(err)
		}
		defer source.Close()
		var records []Record
		if source.Scan(func(r Record) error {
			r.JSON = []byte(string(r.JSON))
			records = append(records, r)
			return nil
		}) != nil {
			return
		}
		for _, r := range records {
			again, err := source.Read(r.Span)
			if r.Line < 1 || r.Problem == nil && (err != nil || !json.Valid(r.JSON) || r.JSON[0] != '{' || string(again) != string(r.JSON)) {
				t.Errorf("line %d of %q is %q, and then %q", r.Line, text, r.JSON, again)
			}
		}
	})
}
