package source

import (
	"bufio"
	"cmp"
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

var errEncoding = errors.New("the text is not UTF-8, or not in the encoding that the job names; " +
	"save the file as UTF-8, or set transform.encoding, as in encoding: shift_jis")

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
			named, cells := scoreHeader(line, candidate, wanted)
			// More names win anywhere; more cells only settle the separator of one line.
			const perName = 1 << 20
			score := named*perName + cells
			if named > best/perName || score > best && (best == 0 || number == skip) {
				separator, skip, best = candidate, number, score
			}
		}
	}
	return separator, skip
}

// scoreHeader returns how many of the wanted columns a line names, and how many cells it fills.
func scoreHeader(line string, separator rune, wanted []string) (named, filledCells int) {
	cells, _ := readLeniently(line, separator)
	names := map[string]bool{}
	for _, cell := range cells {
		if filled(cell) {
			filledCells++
		}
		if at := indexFold(wanted, strings.TrimSpace(cell)); at >= 0 {
			names[wanted[at]] = true
		}
	}
	return len(names), filledCells
}

// readTable reads CSV or TSV. Every cell stays text, so 007 and 1.50 keep their digits.
func readTable(text *bufio.Reader, format string, wanted []string, emit emitter) error {
	start, err := text.Peek(64 << 10)
	if err != nil && !errors.Is(err, io.EOF) {
		return unreadTable(err)
	}
	separator, skip := findHeader(start, format, wanted)
	for range skip {
		_, _ = text.ReadString('\n') // these lines have been peeked at, so they are in memory
	}
	rows := newRows(text, separator)
	var header []string
	var object []byte
	for {
		r, err := rows.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return unreadTable(err)
		case r.problem == nil && !slices.ContainsFunc(r.cells, filled):
			continue
		case slices.ContainsFunc(r.cells, func(cell string) bool { return !utf8.ValidString(cell) }):
			r.problem = errEncoding
		}
		if header == nil {
			header, err = readHeader(r.cells, wanted)
			if problem := cmp.Or(r.problem, err); problem != nil {
				return pipeline.Errorf(pipeline.BadData, "the input's header, on line %d: %w", r.line+skip, problem)
			}
			rows.columns = len(header)
			continue
		}
		if r.problem == nil {
			object, r.problem = appendRow(object[:0], header, r.cells, separator)
		}
		if err := emit(r.line+skip, object, r.problem); err != nil {
			return err
		}
	}
}

func unreadTable(err error) error {
	return fmt.Errorf("the input could not be read to its end: %w", err)
}

func filled(cell string) bool { return strings.TrimSpace(cell) != "" }

func indexFold(names []string, name string) int {
	isName := func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), name) }
	return slices.IndexFunc(names, isName)
}

// readHeader gives a column that the job names, such as ID for id, the job's spelling.
func readHeader(cells, wanted []string) ([]string, error) {
	header := make([]string, len(cells))
	for i, cell := range cells {
		name := strings.TrimSpace(cell)
		at := indexFold(wanted, name)
		if at >= 0 && !slices.Contains(wanted, name) && !slices.Contains(cells, wanted[at]) {
			name = wanted[at]
		}
		if name != "" && slices.Contains(header, name) {
			return nil, fmt.Errorf("two columns are named %q; rename one", name)
		}
		header[i] = name
	}
	return header, nil
}

func appendRow(object []byte, header, cells []string, separator rune) ([]byte, error) {
	if len(cells) > len(header) && slices.ContainsFunc(cells[len(header):], filled) {
		return object, fmt.Errorf("the row has %d cells, but the header has %d; put quotes around a cell that holds %q",
			len(cells), len(header), separator)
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
