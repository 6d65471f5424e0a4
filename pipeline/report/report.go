// Package report writes a job's history and present state as one self-contained page.
package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"html/template"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"thresh/pipeline"
	"thresh/pipeline/inspect"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/notify"
	"thresh/pipeline/words"
)

const (
	sampleSize    = 200
	sampleColumns = 16
	evidenceShown = 12
)

var (
	//go:embed report.html
	layout string
	//go:embed report.css
	style string
	//go:embed report.js
	script string
)

type page struct {
	Name, Written string
	Style         template.CSS
	Script        template.JS
	ScriptHash    string

	Status   *inspect.Status
	Cards    []inspect.Card
	Total    string
	Charts   []chart
	Fields   []pipeline.FieldFill
	Evidence []evidence
	Sample   sample
}

type evidence struct {
	pipeline.FailedPage
	Image  template.URL
	Source string
}

type sample struct {
	File    string
	Columns []string
	Rows    []map[string]string
}

var functions = template.FuncMap{
	"number":  words.Number,
	"count":   words.Count,
	"percent": func(f pipeline.FieldFill) int { return int(100 * f.Rate()) },
	"when": func(r *pipeline.Record) string {
		return r.Started.Local().Format("Jan 2, 15:04") + " · " + words.Span(words.Seconds(r.Seconds))
	},
	"tone": func(card inspect.Card) string {
		switch {
		case card.Record == nil || card.State == inspect.Running:
			return "base"
		case notify.NeedsPerson(card.Record):
			return "bad"
		case card.Record.Exit != pipeline.OK:
			return "warn"
		}
		return "good"
	},
}

// Write writes the report. html/template keeps all scraped text as text.
func Write(w io.Writer, job inspect.Job) error {
	status, err := inspect.ReadStatus(job)
	if err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(script))
	p := page{
		Name:       strings.TrimSuffix(filepath.Base(job.Path), filepath.Ext(job.Path)),
		Written:    time.Now().Format("Jan 2, 2006, 15:04 MST"),
		Style:      template.CSS(style),
		Script:     template.JS(script),
		ScriptHash: base64.RawURLEncoding.EncodeToString(hash[:]),
		Status:     status,
		Cards:      status.Cards(job),
		Total:      inspect.DescribeSpend(status.Total),
		Charts:     chartsOf(nightsOf(status.History)),
	}
	// A crawl that was stopped has no fill rates, so the latest that has are shown.
	for _, run := range status.History {
		if collect, ok := run.(*pipeline.CollectSummary); ok && collect.Fields != nil {
			p.Fields = collect.Fields
		}
	}
	if p.Evidence, err = readEvidence(job.Folder); err != nil {
		return err
	}
	if p.Sample, err = readSample(job); err != nil {
		return err
	}
	return template.Must(template.New("").Funcs(functions).Parse(layout)).Execute(w, p)
}

func readEvidence(folder pipeline.Folder) (shown []evidence, err error) {
	read := func(name string) []byte {
		data, _ := os.ReadFile(filepath.Join(folder.Path(pipeline.EvidenceDir), filepath.Base(name)))
		return data
	}
	err = jsonl.EachRecord(folder.Path(pipeline.FailedPagesFile), func(failure pipeline.FailedPage) {
		if len(shown) == evidenceShown {
			return
		}
		e := evidence{FailedPage: failure, Source: words.Excerpt(string(read(failure.HTML)), 3000)}
		if image := read(failure.Screenshot); len(image) > 0 {
			e.Image = template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(image))
		}
		shown = append(shown, e)
	})
	return shown, err
}

func readSample(job inspect.Job) (s sample, err error) {
	items, err := inspect.OpenItems(job, inspect.Filter{All: true})
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return s, err
	}
	defer items.Close()
	s.File = filepath.Base(items.Path)
	err = items.Each(func(item gjson.Result) bool {
		row := map[string]string{}
		inspect.Flatten(item, func(name string, value gjson.Result) {
			bookkeeping := strings.HasPrefix(name, "_meta.") && name != "_meta.gone" && name != "_meta.stale"
			if value.Type == gjson.Null || bookkeeping {
				return
			}
			name = strings.Clone(strings.TrimPrefix(name, "_meta."))
			if !slices.Contains(s.Columns, name) && len(s.Columns) < sampleColumns {
				s.Columns = append(s.Columns, name)
			}
			row[name] = inspect.Abbreviate(value, 160)
		})
		s.Rows = append(s.Rows, row)
		return len(s.Rows) < sampleSize
	})
	return s, err
}
