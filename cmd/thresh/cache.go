package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"

	"thresh/cache"
	"thresh/pipeline"
	"thresh/pipeline/jobfile"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/progress"
	"thresh/pipeline/words"
	"thresh/transform"
)

type cacheCommand struct {
	Stats  cacheStatsCommand  `cmd:"" help:"Count the answers."`
	Prune  cachePruneCommand  `cmd:"" help:"Erase expired answers, and shrink the file."`
	Export cacheExportCommand `cmd:"" help:"Write the answers as JSONL."`
	Import cacheImportCommand `cmd:"" help:"Add the answers of an export."`
}

// withCache opens the job's cache. To change it takes transform's lock.
func (j *job) withCache(std streams, readOnly bool, use func(*cache.Store) error) error {
	if !readOnly {
		release, err := j.files.Folder.Lock(pipeline.Transform)
		if err != nil {
			return err
		}
		defer release()
	}
	store, err := transform.OpenCache(j.files.Folder, readOnly, progress.New(std.err, "cache"))
	if err != nil {
		return err
	}
	err = use(store)
	return pipeline.GraverError(err, store.Close())
}

type cacheStatsCommand struct {
	jobFlags
	JSON bool `help:"Print it as one JSON object."`
}

func (c *cacheStatsCommand) Run(std streams) error {
	j, err := c.load()
	if err != nil {
		return err
	}
	return j.withCache(std, true, func(store *cache.Store) error {
		stats, err := store.Stats()
		if err != nil || c.JSON {
			return std.finish(err == nil, stats, err)
		}
		fmt.Fprintf(std.out, "%s: %s (%s expired), %s\n", j.files.Folder.Path(pipeline.CacheFile),
			words.Count(stats.Entries, "answer"), words.Number(stats.Expired), humanize.IBytes(uint64(stats.Bytes)))
		if stats.Entries > 0 {
			fmt.Fprintf(std.out, "stored from %s to %s\n", stats.Oldest.Local().Format(time.DateTime), stats.Newest.Local().Format(time.DateTime))
		}
		return nil
	})
}

type cachePruneCommand struct {
	jobFlags
	OlderThan *jobfile.Duration `placeholder:"AGE" help:"Also erase answers older than this, such as 90d."`
	Unused    bool              `help:"Also erase answers that the present input and steps do not need."`
	Input     string            `placeholder:"FILE" help:"The input for --unused, if not the job's."`
}

func (c *cachePruneCommand) Run(std streams) error {
	var needed []string
	if c.Unused {
		needed = []string{"transform"}
	}
	j, err := c.load(needed...)
	if err != nil {
		return err
	}
	var used map[cache.Key]bool
	if c.Unused {
		plan, err := j.transformPlan(false)
		if err != nil {
			return err
		}
		options := j.transformOptions(std)
		options.Input = c.Input
		if used, err = plan.KeysInUse(options); err != nil {
			return err
		}
	}
	return j.withCache(std, false, func(store *cache.Store) error {
		erased, err := store.Prune(func(e cache.Entry) bool {
			return c.Unused && !used[e.Key] || c.OlderThan != nil && time.Since(e.Stored) > c.OlderThan.Std()
		})
		if err == nil {
			fmt.Fprintf(std.err, "cache: erased %s\n", words.Count(erased, "answer"))
		}
		return err
	})
}

type cacheExportCommand struct {
	jobFlags
	File string `arg:"" optional:"" help:"Where to write; stdout if absent."`
}

func (c *cacheExportCommand) Run(std streams) error {
	j, err := c.load()
	if err != nil {
		return err
	}
	return j.withCache(std, true, func(store *cache.Store) error {
		return j.writeTo(c.File, std, func(w *bufio.Writer) error {
			count, err := store.Export(w)
			if err == nil {
				fmt.Fprintf(std.err, "cache: exported %s\n", words.Count(count, "answer"))
			}
			return err
		})
	})
}

type cacheImportCommand struct {
	jobFlags
	File string `arg:"" optional:"" default:"-" help:"The export; stdin if absent."`
}

func (c *cacheImportCommand) Run(std streams) error {
	j, err := c.load()
	if err != nil {
		return err
	}
	if c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return pipeline.Errorf(pipeline.Usage, "cannot read the export: %w", err)
		}
		defer file.Close()
		std.in = file
	}
	return j.withCache(std, false, func(store *cache.Store) error {
		loader, added := store.NewLoader(), 0
		var badLines []int
		for line, err := range jsonl.Lines(std.in, jsonl.NoLimit) {
			var fresh bool
			if err == nil {
				fresh, err = store.Import(loader, line.Bytes)
			}
			if errors.Is(err, cache.ErrNotAnEntry) {
				badLines = append(badLines, line.Number)
			} else if err != nil {
				return err
			} else if fresh {
				added++
			}
		}
		if err := loader.Flush(); err != nil {
			return err
		}
		fmt.Fprintf(std.err, "cache: imported %s\n", words.Count(added, "answer"))
		if badLines != nil {
			return pipeline.Errorf(pipeline.BadData, "left out %s; line %d is %w", words.Count(len(badLines), "line"), badLines[0], cache.ErrNotAnEntry)
		}
		return nil
	})
}
