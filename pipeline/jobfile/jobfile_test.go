package jobfile

import (
	"fmt"
	"strings"
	"testing"

	"thresh/pipeline"
)

type sample struct {
	Names []string     `yaml:"names"`
	Count int          `yaml:"count" default:"4"`
	Wait  Duration     `yaml:"wait"`
	Body  JSON         `yaml:"body"`
	Inner Map[*sample] `yaml:"inner"`
}

func load(text string) (s sample, err error) {
	file, err := Parse("job.yaml", []byte(text))
	if err == nil {
		err = file.Decode(&s, "names", "count", "body")
	}
	return s, err
}

func TestDecode(t *testing.T) {
	t.Setenv("N", "12")
	s, err := load("names: [1.10, 010, no, '$${N}', '${UNSET:-x}${N}']\n" +
		"wait: 1.5d\n" +
		"body:\n  a: ${N}\n  b: '${N}'\n" +
		"inner: {x: &x {count: 1, names: one}, y: {<<: *x, count: 2}}")
	if err != nil {
		t.Fatal(err)
	}
	merged := s.Inner[1].Value
	got := fmt.Sprint(s.Names, s.Count, s.Wait.Std(), " ", string(s.Body), merged.Names, merged.Count)
	if want := `[1.10 010 no ${N} x12] 4 36h0m0s {"a":12,"b":"12"}[one] 2`; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestAliasesCannotExpandWithoutBound(t *testing.T) {
	text := "body:\n  a0: &a0 [x, x]\n"
	for i := range 40 {
		text += fmt.Sprintf("  a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	if _, err := load(text); err == nil || !strings.Contains(err.Error(), "aliases") {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("names: [a]\ninner: {x: &x {body: {a: [1]}}, y: {<<: [*x]}}")
	f.Fuzz(func(t *testing.T, text string) {
		_, err := load(text)
		if err != nil && (pipeline.CodeOf(err) != pipeline.Usage || !strings.HasPrefix(err.Error(), "job.yaml:")) {
			t.Errorf("%q: %v", text, err)
		}
	})
}
