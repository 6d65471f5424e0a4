package bolt

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"

	"thresh/cache"
	"thresh/pipeline/safefile"
)

// rebuilding describes a file that is to take the place of the store's.
type rebuilding struct {
	fill       func(*cache.Loader) error
	incomplete bool
	// keepOld sets the old file aside as damaged.
	keepOld bool
}

// DamagedPath returns where a damaged cache is set aside.
func DamagedPath(path string) string { return safefile.Resolve(path) + ".damaged" }

// rebuild replaces the store's file. A crash leaves the old one whole.
func (s *Store) rebuild(r rebuilding) (err error) {
	if s.options.ReadOnly {
		return s.rebuildInScratch(r)
	}
	draft, err := safefile.NewDraft(s.path)
	if err != nil {
		return err
	}
	defer draft.Discard()
	fresh, err := build(draft.Path, r)
	if err != nil {
		return err
	}
	// Windows cannot rename an open file.
	fresh.abandon()
	s.file.abandon()
	s.file = fresh
	if r.keepOld {
		if err := s.setAside(); err != nil {
			return err
		}
	}
	if err := draft.Commit(); err != nil {
		return err
	}
	return s.connectForWriting()
}

func (s *Store) rebuildInScratch(r rebuilding) error {
	scratch, err := os.MkdirTemp("", "thresh-cache-")
	if err != nil {
		return err
	}
	fresh, err := build(filepath.Join(scratch, "cache.db"), r)
	s.release()
	s.file = fresh
	s.scratch = scratch
	return err
}

func build(path string, r rebuilding) (*file, error) {
	fresh, err := createFile(path, r.incomplete)
	if err != nil {
		return nil, err
	}
	loader := cache.Loader{Put: fresh.put}
	if err := errors.Join(r.fill(&loader), loader.Flush(), fresh.updateIndex()); err != nil {
		fresh.abandon()
		return nil, err
	}
	return fresh, nil
}

// setAside gives the file its second name. A hard link leaves no moment without a cache.
func (s *Store) setAside() error {
	_ = os.Remove(DamagedPath(s.path))
	if os.Link(safefile.Resolve(s.path), DamagedPath(s.path)) == nil {
		return nil
	}
	return safefile.Rename(safefile.Resolve(s.path), DamagedPath(s.path))
}

// connectForWriting opens the file for writing. A reader may hold it for as
// long as it likes, so readers are left with the old file and a copy takes its name.
func (s *Store) connectForWriting() error {
	const tries = 5
	err := s.file.connect(s.path, false)
	for try := 1; try < tries && errors.Is(err, ErrBusy); try++ {
		if err = s.leaveToReaders(); err == nil {
			err = s.file.connect(s.path, false)
		}
	}
	return err
}

func (s *Store) leaveToReaders() error {
	// Being a reader too shows that whoever holds the file is not writing.
	var reader file
	if err := reader.connect(s.path, true); err != nil {
		return err
	}
	defer reader.abandon()
	return safefile.Replace(s.path, func(w *bufio.Writer) error {
		defer reader.abandon()
		return reader.db.View(func(tx *bbolt.Tx) error {
			_, err := tx.WriteTo(w)
			return err
		})
	})
}

// Prune erases what has expired and what unwanted picks, and returns how many
// answers that was. It rewrites the file, as bbolt leaves deleted bytes in place.
// Nothing else may use the store meanwhile.
func (s *Store) Prune(unwanted func(cache.Entry) bool) (answers int, err error) {
	// A dry pass finds any damage first, which would itself replace the file.
	if err := s.walk(func(cache.Entry) error { return nil }); err != nil {
		return 0, err
	}
	// What has expired is in a damaged copy too.
	if !s.options.ReadOnly && s.sweepIsDue() {
		if err := os.Remove(DamagedPath(s.path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
	}
	fill := func(loader *cache.Loader) error {
		return s.walk(func(entry cache.Entry) error {
			if !entry.Expired(s.opened) && !unwanted(entry) {
				return loader.Add(entry)
			}
			if entry.IsAnswer() {
				answers++
			}
			return nil
		})
	}
	err = s.rebuild(rebuilding{fill: fill, incomplete: s.file.incomplete})
	return answers, err
}
