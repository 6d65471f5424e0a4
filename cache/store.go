// Package cache is the bbolt store of paid answers. It knows keys and bytes,
// and nothing of HTTP or jobs.
//
// Put returns once the entries are on disk. Damage never reaches the caller:
// the file is set aside, and every entry that passes its checksum is carried over.
package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
)

// Options says how to open a store.
type Options struct {
	// ReadOnly leaves the disk as it is; a missing file is an empty store.
	ReadOnly bool
	// Notify is told when damage is found.
	Notify func(format string, args ...any)
}

// Store is a cache file. It is safe for concurrent use.
type Store struct {
	path    string
	options Options
	// opened is the time by which expiry is judged, so that nothing expires in mid-run.
	opened time.Time

	mu      sync.RWMutex // held for writing only to replace file
	file    *file
	scratch string // the folder of a read-only store's stand-in file
	rebuilt bool

	queueMu sync.Mutex
	queue   *commit
	writeMu sync.Mutex
}

// commit gathers the entries of every Put that arrives while the disk is busy.
type commit struct {
	entries []Entry
	done    chan struct{}
	err     error
}

// Open opens the store at path, and creates it if there is none.
func Open(path string, options Options) (*Store, error) {
	s := &Store{path: path, options: options, opened: time.Now()}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		s.rebuilt = true
		err = s.rebuild(func(func(Entry) error) error { return nil }, "")
	} else if err == nil {
		if s.file, err = openFile(path, info.Size(), options.ReadOnly); errors.Is(err, errDamaged) {
			err = s.salvage(err)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return s, nil
}

// Rebuilt reports whether the file was missing or damaged, and so may lack what it once held.
func (s *Store) Rebuilt() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.rebuilt
}

// with runs work on the file, and once more on the salvaged file if it meets damage.
func (s *Store) with(work func(*file) error) error {
	s.mu.RLock()
	used := s.file
	err := guarded(func() error { return work(used) })
	s.mu.RUnlock()
	if !errors.Is(err, errDamaged) {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == used {
		if err := s.salvage(err); err != nil {
			return err
		}
	}
	return guarded(func() error { return work(s.file) })
}

// Get returns the entry under key, unless it has expired.
func (s *Store) Get(key Key) (entry Entry, found bool, err error) {
	err = s.with(func(f *file) (err error) {
		entry, found, err = f.get(key)
		return err
	})
	return entry, found && !entry.expired(s.opened), err
}

// Put stores entries durably. Concurrent calls share one sync.
func (s *Store) Put(entries ...Entry) error {
	if len(entries) == 0 {
		return nil
	}
	s.queueMu.Lock()
	c, leader := s.queue, s.queue == nil
	if leader {
		c = &commit{done: make(chan struct{})}
		s.queue = c
	}
	c.entries = append(c.entries, entries...)
	s.queueMu.Unlock()

	if leader {
		s.writeMu.Lock()
		s.queueMu.Lock()
		s.queue = nil
		s.queueMu.Unlock()
		if err := s.with(func(f *file) error { return f.put(c.entries) }); err != nil {
			c.err = fmt.Errorf("write to %s: %w", s.path, err)
		}
		s.writeMu.Unlock()
		close(c.done)
	}
	<-c.done
	return c.err
}

// Each visits every entry, expired or not. A value is good only during its visit.
func (s *Store) Each(visit func(Entry) error) error {
	// A dry pass finds any damage first, so that no entry is visited twice.
	for _, pass := range []func(Entry) error{func(Entry) error { return nil }, visit} {
		if err := s.with(func(f *file) error {
			return f.db.View(func(tx *bolt.Tx) error { return f.walk(tx, pass) })
		}); err != nil {
			return err
		}
	}
	return nil
}

// Close erases what has expired, and closes the store.
func (s *Store) Close() error {
	defer func() {
		s.file.abandon()
		if s.scratch != "" {
			_ = os.RemoveAll(s.scratch)
		}
	}()
	if s.options.ReadOnly {
		return nil
	}
	var due time.Time
	err := s.with(func(f *file) error {
		if err := f.updateIndex(); err != nil {
			return err
		}
		return f.db.View(func(tx *bolt.Tx) error { due = sweepDue(tx); return nil })
	})
	if err == nil && !due.IsZero() && !due.After(s.opened) {
		_, err = s.Prune(func(Entry) bool { return false })
	}
	return err
}
