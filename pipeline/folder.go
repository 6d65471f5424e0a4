package pipeline

import (
	"path/filepath"
	"strings"
)

// Phase names one half of the pipeline.
type Phase string

// The two phases.
const (
	Collect   Phase = "collect"
	Transform Phase = "transform"
)

// Folder is a job's data folder.
type Folder string

// DefaultFolder returns data/<stem>/ beside the job file.
func DefaultFolder(jobPath string) Folder {
	name := filepath.Base(jobPath)
	return Folder(filepath.Join(filepath.Dir(jobPath), "data", strings.TrimSuffix(name, filepath.Ext(name))))
}

// The names of what a data folder holds.
const (
	RawFile         = "raw.jsonl"
	OutputFile      = "output.jsonl"
	FailuresFile    = "failures.jsonl"
	FailedPagesFile = "failed-pages.jsonl"
	ChangesFile     = "changes.jsonl"
	ChunksFile      = "chunks.jsonl"
	RunsFile        = "runs.jsonl"
	CacheFile       = "cache.db"
	ReportFile      = "report.html"
	EvidenceDir     = "evidence"
	CrawlDir        = "crawl"
)

// Path returns the path of name within the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// StateFiles lists the files that an output path must never overwrite.
func (f Folder) StateFiles() []string {
	paths := []string{RawFile, FailuresFile, FailedPagesFile, ChangesFile, ChunksFile, RunsFile, CacheFile}
	for i, name := range paths {
		paths[i] = f.Path(name)
	}
	return paths
}
