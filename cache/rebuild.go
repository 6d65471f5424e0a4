package cache

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Loader stores many entries in few transactions.
type Loader struct {
	put     func(...Entry) error
	entries []Entry
	bytes   int
}

// NewLoader returns a loader for the store. The last entries are stored by Flush.
func (s *Store) NewLoader() *Loader { return &Loader{put: s.Put} }

// Add stores a copy of entry, now or later.
func (l *Loader) Add(entry Entry) error {
	entry.Value = bytes.Clone(entry.Value)
	l.entries = append(l.entries, entry)
	if l.bytes += valueAt + len(entry.Value); l.bytes >= 8<<20 {
		return l.Flush()
	}
	return nil
}

// Flush stores what has been added.
func (l *Loader) Flush() error {
	entries := l.entries
	l.entries, l.bytes = nil, 0
	return l.put(entries...)
}

// rebuild replaces the file with one holding the entries that fill adds. The
// old file is moved to aside if that is given. A crash leaves the old file whole.
func (s *Store) rebuild(fill func(add func(Entry) error) error, aside string) (err error) {
	temporary := s.path + ".tmp"
	if s.options.ReadOnly {
		if s.scratch, err = os.MkdirTemp("", "thresh-cache-"); err != nil {
			return err
		}
		temporary = filepath.Join(s.scratch, "cache.db")
	}
	fresh, err := createFile(temporary)
	if err != nil {
		return err
	}
	loader := Loader{put: func(entries ...Entry) error { return fresh.put(entries) }}
	if err := errors.Join(fill(loader.Add), loader.Flush(), fresh.updateIndex()); err != nil {
		fresh.abandon()
		_ = os.Remove(temporary)
		return err
	}
	if s.file != nil {
		s.file.abandon()
	}
	s.file = fresh
	if s.options.ReadOnly {
		return nil
	}
	// Windows cannot rename an open file.
	fresh.abandon()
	if aside != "" {
		if err := os.Rename(s.path, aside); err != nil {
			return err
		}
	}
	if err := os.Rename(temporary, s.path); err != nil {
		return err
	}
	return fresh.connect(s.path, false)
}

// Prune deletes what has expired and what unwanted picks, and returns how many
// entries that was. It rewrites the file, as bbolt leaves deleted bytes in place.
// Nothing else may use the store meanwhile.
func (s *Store) Prune(unwanted func(Entry) bool) (deleted int, err error) {
	if err := s.Each(func(Entry) error { return nil }); err != nil {
		return 0, err
	}
	err = s.rebuild(func(add func(Entry) error) error {
		return s.Each(func(entry Entry) error {
			if entry.expired(s.opened) || unwanted(entry) {
				deleted++
				return nil
			}
			return add(entry)
		})
	}, "")
	return deleted, err
}

// salvage replaces a damaged file with the entries that can still be found in it.
func (s *Store) salvage(damage error) error {
	aside, kept := s.path+".damaged", 0
	err := s.rebuild(func(add func(Entry) error) error {
		damaged, err := os.Open(s.path)
		if err != nil {
			return err
		}
		defer damaged.Close()
		newest := map[Key]int64{}
		return scanRecords(damaged, func(entry Entry) error {
			stored, seen := newest[entry.Key]
			if seen && stored >= entry.Stored.UnixMilli() || entry.expired(s.opened) {
				return nil
			}
			newest[entry.Key] = entry.Stored.UnixMilli()
			kept = len(newest)
			return add(entry)
		})
	}, aside)
	if err != nil {
		return err
	}
	s.rebuilt = true
	if s.options.ReadOnly {
		s.options.Notify("the cache is %v; going by the %d entries that are intact", damage, kept)
	} else {
		s.options.Notify("the cache is %v; set it aside as %s and kept the %d entries that are intact", damage, aside, kept)
	}
	return nil
}

// scanRecords finds records by their magic and checksum alone.
func scanRecords(file *os.File, visit func(Entry) error) error {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	const stride = 1 << 20
	window := make([]byte, stride+sumAt)
	for start := int64(0); start < size; start += stride {
		n, err := file.ReadAt(window, start)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		for at := 0; ; at++ {
			found := bytes.Index(window[at:n], magic)
			if at += found; found < 0 || at >= stride || at+sumAt > n {
				break
			}
			length := int64(binary.BigEndian.Uint32(window[at+lengthAt:]))
			if start+int64(at)+length > size {
				continue
			}
			record := make([]byte, length)
			if _, err := file.ReadAt(record, start+int64(at)); err != nil {
				return err
			}
			if entry, err := decode(record); err == nil {
				if err := visit(entry); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
