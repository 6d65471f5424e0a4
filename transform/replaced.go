package transform

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"thresh/pipeline"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/safefile"
	"thresh/transform/output"
	"thresh/transform/step"
)

// checkedFile lists the outputs that have been checked against the cache since answers in it were last
// replaced. A line that is done is otherwise never looked up again. Without the file, none has been replaced.
const checkedFile = ".transform.checked"

// NoteReplaced makes the next run on each output look for newer answers. The caller must hold transform's lock.
func NoteReplaced(folder pipeline.Folder) error { return safefile.Write(folder.Path(checkedFile), nil) }

// followCache disowns the results whose replies an import, or a refresh of another output, has replaced.
func (s *session) followCache() error {
	checked, replaced, err := s.checkedOutputs()
	if err != nil || !replaced || slices.Contains(checked, s.outputName()) {
		return err
	}
	if err := s.disownLines(s.isOutdated); err != nil || s.readOnly {
		return err
	}
	if err := s.output.Sync(); err != nil {
		return err
	}
	return s.saveChecked(checked...)
}

func (s *session) checkedOutputs() (names []string, replaced bool, err error) {
	path := s.options.Folder.Path(checkedFile)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	err = jsonl.EachRecord(path, func(o checkedOutput) { names = append(names, o.Output) })
	return names, true, err
}

type checkedOutput struct {
	Output string `json:"output"`
}

// saveChecked lists this run's output beside others.
func (s *session) saveChecked(others ...string) error {
	var list []checkedOutput
	for _, name := range append(others, s.outputName()) {
		list = append(list, checkedOutput{name})
	}
	return jsonl.ReplaceRecords(s.options.Folder.Path(checkedFile), list)
}

func (s *session) outputName() string {
	name, _ := filepath.Abs(s.summary.Output)
	return name
}

// isOutdated reports whether the cache answers a line's very question in another way than the line does.
func (s *session) isOutdated(st *step.Step, line output.Line) (bool, error) {
	found, err := s.resolver.resolve(st, st.Input.Render(line.Object), output.Line{})
	if err != nil || len(found.parts) == 0 || found.stamp.Fingerprint != line.Stamp(st.Name).Fingerprint {
		return false, err
	}
	return found.rejected() || found.result != "" && found.result != line.Result(st.Name), nil
}
