package transform

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"thresh/cache"
	"thresh/pipeline"
	"thresh/pipeline/progress"
	"thresh/pipeline/safefile"
	"thresh/transform/source"
)

// Options are the settings of one run that are not in the job file.
type Options struct {
	Folder pipeline.Folder
	// Input and Output override the job's; "-" is Stdin or Stdout.
	Input, Output string
	Format        string
	Stdin         io.Reader
	Stdout        io.Writer
	Reporter      *progress.Reporter

	// Limit is how many items may send anything; 0 is all.
	Limit       int
	RetryFailed bool
	Prune       bool
}

// InputPath returns the file that a run would read.
func (c *Config) InputPath(options Options) string {
	return cmp.Or(options.Input, c.File().Resolve(c.Input), options.Folder.Path(pipeline.RawFile))
}

// OutputPath returns the file that a run would write. Lines that are printed are kept in the data folder too.
func (c *Config) OutputPath(options Options) string {
	if path := cmp.Or(options.Output, c.File().Resolve(c.Output)); path != "" && path != "-" {
		return path
	}
	return options.Folder.Path(pipeline.OutputFile)
}

func (p *Plan) newSummary(options Options) *pipeline.TransformSummary {
	summary := &pipeline.TransformSummary{Record: pipeline.NewRecord(pipeline.Transform), Output: p.config.OutputPath(options)}
	for _, flag := range [][2]string{{"--input", options.Input}, {"--output", options.Output}, {"--format", options.Format}} {
		if flag[1] != "" {
			summary.Flags = append(summary.Flags, flag[:]...)
		}
	}
	for _, s := range p.steps {
		summary.Steps = append(summary.Steps, pipeline.StepSummary{Name: s.Name})
	}
	return summary
}

func (p *Plan) checkPaths(options Options) error {
	input, output := p.config.InputPath(options), p.config.OutputPath(options)
	if _, err := os.Stat(input); err != nil && input == options.Folder.Path(pipeline.RawFile) {
		return pipeline.Errorf(pipeline.Usage, "there is no %s yet; run thresh collect first, or name an input with --input", input)
	}
	if info, err := os.Stat(output); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write the output to %s, which is not a regular file; --output - prints it", output)
	}
	if safefile.Same(options.Folder.Path(pipeline.FailuresFile), input) {
		return pipeline.Errorf(pipeline.Usage, "the run would overwrite its input, %s; use --retry-failed, or a copy of the file", input)
	}
	return options.Folder.CheckOutput(output, input, p.config.File().Path)
}

// OpenCache opens a data folder's cache.
func OpenCache(folder pipeline.Folder, readOnly bool, reporter *progress.Reporter) (*cache.Store, error) {
	store, err := cache.Open(folder.Path(pipeline.CacheFile), cache.Options{ReadOnly: readOnly, Notify: reporter.Say})
	if errors.Is(err, cache.ErrBusy) {
		return nil, pipeline.Stopf(pipeline.RetryLater, pipeline.Locked, "%w; wait for that run to end", err)
	}
	return store, err
}

// session is the files of a run or a forecast, opened and matched.
type session struct {
	walker
	opened *source.Source
}

func (s *session) close() {
	if s.opened != nil {
		s.opened.Close()
	}
}

// openSession reads everything that decides what is left to do. The caller closes the session, error or not.
func (p *Plan) openSession(options Options, store *cache.Store, summary *pipeline.TransformSummary) (*session, error) {
	s := &session{walker: walker{answers: &answers{store: store, now: summary.Started}, noText: map[*step]*verdict{}}}
	columns := []string{rootOf(string(p.config.ID))}
	for _, step := range p.steps {
		columns = append(columns, step.input.roots()...)
	}
	input, err := source.Open(source.Options{
		Path: p.config.InputPath(options), Stdin: options.Stdin,
		Format: cmp.Or(options.Format, p.config.Format), Encoding: p.encoding, Columns: columns,
	})
	if err != nil {
		return s, err
	}
	s.opened = input
	if store.Rebuilt() {
		if err := s.answers.restore(p, summary.Output); err != nil {
			return s, err
		}
	}
	if s.ledger, err = readLedger(p, input, summary.Output, summary.Started); err != nil {
		return s, err
	}
	s.count(summary)
	if s.verdicts, err = readVerdicts(options.Folder.Path(pipeline.FailuresFile), options.RetryFailed); err != nil {
		return s, err
	}
	return s, s.checkFields(options.Reporter.Say)
}
