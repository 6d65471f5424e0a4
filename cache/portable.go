package cache

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// portable is an entry as a line of an export. Sum is the entry's checksum,
// so that a damaged export cannot bring in a wrong value.
type portable struct {
	Key     string    `json:"key"`
	Kind    Kind      `json:"kind"`
	Stored  time.Time `json:"stored"`
	Expires time.Time `json:"expires,omitzero"`
	Value   string    `json:"value"`
	Sum     string    `json:"sum"`
}

func (e Entry) sum() string { return fmt.Sprintf("%x", e.encode()[sumAt:keyAt]) }

// Export writes the entries that have not expired as JSON lines, and returns their number.
func (s *Store) Export(to io.Writer) (count int, err error) {
	w := bufio.NewWriter(to)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	err = s.Each(func(e Entry) error {
		if e.expired(s.opened) {
			return nil
		}
		count++
		return encoder.Encode(portable{e.Key.String(), e.Kind, e.Stored, e.Expires, string(e.Value), e.sum()})
	})
	if err != nil {
		return count, err
	}
	return count, w.Flush()
}

// ErrNotAnEntry means that a line is not, or is no longer, what Export wrote.
var ErrNotAnEntry = errors.New("not an entry of a cache export, or damaged")

// Import adds one line of an export through loader, unless it has expired or
// the store has something as new. It reports whether it did.
func (s *Store) Import(loader *Loader, line []byte) (bool, error) {
	var p portable
	if json.Unmarshal(line, &p) != nil {
		return false, ErrNotAnEntry
	}
	key, ok := ParseKey(p.Key)
	entry := Entry{Key: key, Kind: p.Kind, Stored: p.Stored, Expires: p.Expires, Value: []byte(p.Value)}
	if !ok || entry.sum() != p.Sum {
		return false, ErrNotAnEntry
	}
	held, found, err := s.Get(key)
	if err != nil || entry.expired(s.opened) || found && !held.Stored.Before(entry.Stored) {
		return false, err
	}
	return true, loader.Add(entry)
}

// Stats describes a store's contents.
type Stats struct {
	Entries int       `json:"entries"`
	Expired int       `json:"expired"`
	Bytes   int64     `json:"bytes"`
	Oldest  time.Time `json:"oldest,omitzero"`
	Newest  time.Time `json:"newest,omitzero"`
}

// Stats counts the entries.
func (s *Store) Stats() (stats Stats, err error) {
	if info, err := os.Stat(s.path); err == nil {
		stats.Bytes = info.Size()
	}
	err = s.Each(func(e Entry) error {
		if stats.Entries++; e.expired(s.opened) {
			stats.Expired++
		}
		if stats.Oldest.IsZero() || e.Stored.Before(stats.Oldest) {
			stats.Oldest = e.Stored
		}
		if e.Stored.After(stats.Newest) {
			stats.Newest = e.Stored
		}
		return nil
	})
	return stats, err
}
