package jsonl

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOpenAppenderMendsTheLastLine(t *testing.T) {
	long := `{"a":"` + strings.Repeat("x", 100_000)
	for before, want := range map[string]string{
		"":            "",
		"{}\n":        "{}\n",
		"{}":          "{}\n",
		"{}\n{\"a":    "{}\n",
		"{}\n" + long: "{}\n",
		long:          "",
	} {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(before), 0o666); err != nil {
			t.Fatal(err)
		}
		appender, err := OpenAppender(path)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = appender.Append([]byte("1"))
		_ = appender.Close()
		if got, _ := os.ReadFile(path); string(got) != want+"1\n" {
			t.Errorf("after %.20q: got %.20q", before, got)
		}
	}
}

func FuzzLinesKnowWhereTheyAre(f *testing.F) {
	f.Add(BOM + " {}\r\n\n\t[1] \nlast")
	f.Add(strings.Repeat("x", 300_000) + "\nnext")
	f.Fuzz(func(t *testing.T, text string) {
		reader := SpanReader{File: strings.NewReader(text)}
		for line, err := range Lines(strings.NewReader(text), NoLimit) {
			if err != nil {
				t.Fatal(err)
			}
			again, err := reader.Read(line.Span)
			number := 1 + strings.Count(text[:line.Span.Offset], "\n")
			if err != nil || string(again) != string(line.Bytes) || line.Number != number {
				t.Errorf("line %d is %.40q, but its span holds %.40q", line.Number, line.Bytes, again)
			}
		}
	})
}
