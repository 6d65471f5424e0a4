package source

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"thresh/pipeline"
	"thresh/pipeline/jsonl"
)

// headerSearch is how many lines of title and notes may stand above the header.
const headerSearch = 20

var errEncoding = errors.New("the text is not UTF-8; save the file as UTF-8, or set transform.encoding, as in encoding: shift_jis")

// findHeader returns the separator, and how many lines come before the header.
// The header is the line that best names the wanted columns, else the first.
func findHeader(start []byte, format string, wanted []string) (separator rune, skip int) {
	separators := []rune{',', ';', '\t', '|'}
	if format == "tsv" {
		separators = []rune{'\t', ',', ';', '|'}
	}
	separator, best := separators[0], 0
	lines := strings.SplitN(string(start), "\n", headerSearch+1)
	for number, line := range lines[:min(len(lines), headerSearch)] {
		if stated, ok := strings.CutPrefix(strings.TrimSpace(line), "sep="); ok && len(stated) == 1 {
			separators = []rune{rune(stated[0])} // Excel's own hint
			continue
		}
		for _, candidate := range separators {
			reader := csv.NewReader(strings.NewReader(line))
			reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = candidate, true, candidate != '\t'
			cells, _ := reader.Read()
			named, filled := map[string]bool{}, 0
			for _, cell := range cells {
				if cell = strings.TrimSpace(cell); cell != "" {
					filled++
				}
				if at := indexFold(wanted, cell); at >= 0 {
					named[wanted[at]] = true
				}
			}
			// More names win anywhere; more cells only settle the separator of one line.
			const perName = 1 << 20
			if score := len(named)*perName + filled; len(named) > best/perName || score > best && (best == 0 || number == skip) {
				separator, skip, best = candidate, number, score
			}
		}
	}
	return separator, skip
}

// readTable reads CSV or TSV. Every cell stays text, so 007 and 1.50 keep their digits.
func readTable(text *bufio.Reader, format string, wanted []string, emit emitter) error {
	start, _ := text.Peek(64 << 10)
	separator, skip := findHeader(start, format, wanted)
	for range skip {
		_, _ = text.ReadString('\n')
	}
	rows := newRows(text, separator)
	var header []string
	var object []byte
	for {
		cells, line, err := rows.next()
		line += skip
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil && !slices.ContainsFunc(cells, filled):
			continue
		case err == nil && slices.ContainsFunc(cells, func(cell string) bool { return !utf8.ValidString(cell) }):
			err = errEncoding
		}
		if header == nil {
			if header, err = readHeader(cells, wanted, err); err != nil {
				return pipeline.Errorf(pipeline.BadData, "the input's header, on line %d: %w", line, err)
			}
			continue
		}
		if err == nil {
			object, err = appendRow(object[:0], header, cells, separator)
		}
		if err := emit(line, object, err); err != nil {
			return err
		}
	}
}

func filled(cell string) bool { return strings.TrimSpace(cell) != "" }

func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), name) })
}

// readHeader gives a column that the job names, such as ID for id, the job's spelling.
func readHeader(cells, wanted []string, err error) ([]string, error) {
	header := make([]string, len(cells))
	for i, cell := range cells {
		name := strings.TrimSpace(cell)
		if at := indexFold(wanted, name); at >= 0 && !slices.Contains(wanted, name) && !slices.Contains(cells, wanted[at]) {
			name = wanted[at]
		}
		if name != "" && slices.Contains(header, name) {
			return nil, fmt.Errorf("two columns are named %q; rename one", name)
		}
		header[i] = name
	}
	return header, err
}

func appendRow(object []byte, header, cells []string, separator rune) ([]byte, error) {
	if len(cells) > len(header) && slices.ContainsFunc(cells[len(header):], filled) {
		return object, fmt.Errorf("the row has %d cells, but the header has %d; put quotes around a cell that holds %q", len(cells), len(header), separator)
	}
	object = append(object, '{')
	for i, name := range header {
		var cell string
		if i < len(cells) { // spreadsheets leave off empty cells at the end
			cell = cells[i]
		}
		if name == "" && !filled(cell) {
			continue
		}
		if name == "" {
			name = fmt.Sprintf("column_%d", i+1)
		}
		object = jsonl.AppendString(jsonl.AppendName(object, name), cell)
	}
	return append(object, '}'), nil
}

// rows reads records strictly, so that a quote left open cannot swallow the
// rows after it unnoticed, but reads a row again leniently if its only fault
// is a stray quote, as in 12" vinyl.
type rows struct {
	reader *csv.Reader
	seen   bytes.Buffer
}

func newRows(text io.Reader, separator rune) *rows {
	r := &rows{}
	r.reader = csv.NewReader(io.TeeReader(text, &r.seen))
	r.reader.Comma, r.reader.FieldsPerRecord, r.reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return r
}

func (r *rows) next() (cells []string, line int, err error) {
	before := r.reader.InputOffset()
	cells, err = r.reader.Read()
	written := r.seen.Next(int(r.reader.InputOffset() - before))
	syntax, malformed := errors.AsType[*csv.ParseError](err)
	switch {
	case err == nil:
		line, _ = r.reader.FieldPos(0)
		return cells, line, nil
	case !malformed:
		return nil, 0, io.EOF
	case syntax.StartLine == syntax.Line && r.reader.Comma == '\t':
		return strings.Split(strings.Trim(string(written), "\r\n"), "\t"), syntax.Line, nil
	case syntax.StartLine == syntax.Line && errors.Is(err, csv.ErrBareQuote):
		lenient := csv.NewReader(bytes.NewReader(written))
		lenient.Comma, lenient.LazyQuotes, lenient.TrimLeadingSpace = r.reader.Comma, true, true
		cells, err = lenient.Read()
		return cells, syntax.Line, err
	}
	return nil, syntax.StartLine, errors.New(`a quote opened here is not closed properly; write a quote inside a quoted cell as ""`)
}
