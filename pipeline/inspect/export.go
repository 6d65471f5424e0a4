package inspect

import (
	"bufio"
	"encoding/csv"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"thresh/pipeline"
	"thresh/pipeline/field"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/words"
)

// Limits of an Excel sheet.
const (
	excelCell    = 32_767
	excelColumns = 16_384
)

// Export writes items as csv, json or jsonl.
type Export struct {
	Items  *Items
	Format string
	// Fields is empty for all fields.
	Fields []field.Field

	// Count is how many items were written, and LongCells how many cells are too long for Excel.
	Count, LongCells int
}

// CheckFields refuses a field that no item has, which is more likely a slip than a wish for an empty column.
func (e *Export) CheckFields() error {
	missing := slices.Clone(e.Fields)
	var names []string
	err := e.Items.Each(func(item gjson.Result) bool {
		if names == nil {
			Flatten(item, func(name string, _ gjson.Result) { names = append(names, strings.Clone(name)) })
		}
		missing = slices.DeleteFunc(missing, func(f field.Field) bool { return f.In(item).Exists() })
		return len(missing) > 0
	})
	if err == nil && len(missing) > 0 && names != nil {
		return pipeline.Errorf(pipeline.Usage, "no item has the field %s; the first has: %s",
			missing[0], words.Excerpt(strings.Join(names, ", "), 1000))
	}
	return err
}

// Write writes the export. Errors in writing are left in w.
func (e *Export) Write(w *bufio.Writer) error {
	if e.Format == "csv" {
		return e.writeCSV(w)
	}
	before, between, after := "", "\n", "\n"
	if e.Format == "json" {
		before, between, after = "[\n", ",\n", "\n]\n"
	}
	_, _ = w.WriteString(before)
	var object []byte
	err := e.Items.Each(func(item gjson.Result) bool {
		e.Count++
		if e.Count > 1 {
			_, _ = w.WriteString(between)
		}
		if len(e.Fields) > 0 {
			object = append(object[:0], '{')
			for _, f := range e.Fields {
				object = append(jsonl.AppendName(object, f.String()), rawOrNull(f.In(item))...)
			}
			item = jsonl.View(append(object, '}'))
		}
		_, err := w.WriteString(item.Raw)
		return err == nil
	})
	if e.Count > 0 || e.Format == "json" {
		_, _ = w.WriteString(after)
	}
	return err
}

func rawOrNull(value gjson.Result) string {
	if value.Raw == "" {
		return "null"
	}
	return value.Raw
}

// columns returns every dotted name that the items have, in the order first seen, with _meta last.
func (e *Export) columns() ([]string, error) {
	var names []string
	filled := map[string]bool{}
	err := e.Items.Each(func(item gjson.Result) bool {
		Flatten(item, func(name string, value gjson.Result) {
			if was, seen := filled[name]; !seen {
				names = append(names, strings.Clone(name))
				filled[names[len(names)-1]] = value.Type != gjson.Null
			} else if !was && value.Type != gjson.Null {
				filled[strings.Clone(name)] = true
			}
		})
		return len(names) <= excelColumns
	})
	if len(names) > excelColumns {
		return nil, pipeline.Errorf(pipeline.Usage,
			"the items have more fields than a sheet has columns; choose some with --fields")
	}
	// What is an object in some items and null in others needs no column of its own.
	all := slices.Clone(names)
	names = slices.DeleteFunc(names, func(name string) bool {
		isWithin := func(other string) bool { return strings.HasPrefix(other, name+".") }
		return !filled[name] && slices.ContainsFunc(all, isWithin)
	})
	isMeta := func(name string) bool { return strings.HasPrefix(name, "_meta") }
	meta := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isMeta(name) })
	return append(slices.DeleteFunc(names, isMeta), meta...), err
}

func (e *Export) writeCSV(w *bufio.Writer) (err error) {
	var columns []string
	for _, f := range e.Fields {
		columns = append(columns, f.String())
	}
	if len(columns) == 0 {
		if columns, err = e.columns(); err != nil {
			return err
		}
	}
	_, _ = w.WriteString(jsonl.BOM) // without it Excel reads the system's legacy encoding
	sheet := csv.NewWriter(w)
	sheet.UseCRLF = true
	row, position := make([]string, len(columns)), map[string]int{}
	for i, name := range columns {
		row[i], position[name] = inert(name), i
	}
	_ = sheet.Write(row)
	err = e.Items.Each(func(item gjson.Result) bool {
		clear(row)
		for i, f := range e.Fields {
			row[i] = e.cell(f.In(item))
		}
		if len(e.Fields) == 0 {
			Flatten(item, func(name string, value gjson.Result) {
				if i, listed := position[name]; listed {
					row[i] = e.cell(value)
				}
			})
		}
		e.Count++
		return sheet.Write(row) == nil
	})
	sheet.Flush()
	return err
}

func (e *Export) cell(value gjson.Result) string {
	text := jsonl.Text(value)
	if len(text) > excelCell && utf8.RuneCountInString(text) > excelCell {
		e.LongCells++
	}
	if value.Type == gjson.String {
		return inert(text)
	}
	return text
}

// inert puts an apostrophe before text that a spreadsheet would run as a formula.
func inert(text string) string {
	invisible := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, invisible))
	if strings.ContainsRune("=+-@＝＋－＠", first) || strings.HasPrefix(text, "\t") || strings.HasPrefix(text, "\r") {
		return "'" + text
	}
	return text
}
