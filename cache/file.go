package cache

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const formatVersion = 1

// Records are appended under a serial number, so a commit touches few pages.
// The index from key to serial would touch a page for each key, so it is
// brought up to date in bulk; opening reads the records that it lags behind.
var (
	recordsBucket = []byte("records")
	indexBucket   = []byte("index")
	metaBucket    = []byte("meta")

	versionKey = []byte("version")
	indexedKey = []byte("indexed") // the last serial that the index covers
	sweepKey   = []byte("sweep")   // the earliest time at which something must be erased
)

const (
	maxIndexLag = 50_000
	// A file up to this size is checked whole on opening; a larger one as it is read.
	checkedWhole = 8 << 20
)

var errDamaged = errors.New("damaged")

// ErrBusy means that another process has the cache open.
var ErrBusy = errors.New("another process has the cache open")

// file is one open bbolt file. Any of its methods may find it damaged.
type file struct {
	db     *bolt.DB
	handle *os.File

	mu        sync.Mutex
	unindexed map[Key]uint64
}

// guarded turns bbolt's panics and faults on a damaged file into errDamaged.
func guarded(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: its pages do not fit together", errDamaged)
		}
	}()
	err = work()
	for _, sign := range []error{bolterrors.ErrInvalid, bolterrors.ErrChecksum, bolterrors.ErrVersionMismatch, bolterrors.ErrIncompatibleValue} {
		if errors.Is(err, sign) {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
	}
	return err
}

func (f *file) connect(path string, readOnly bool) (err error) {
	f.db, err = bolt.Open(path, 0o666, &bolt.Options{
		ReadOnly: readOnly, Timeout: 200 * time.Millisecond, FreelistType: bolt.FreelistMapType,
		// Keeping the handle lets us close a file that bbolt panics on while opening.
		OpenFile: func(name string, flag int, mode os.FileMode) (handle *os.File, err error) {
			f.handle, err = os.OpenFile(name, flag, mode)
			return f.handle, err
		},
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return ErrBusy
	}
	return err
}

// createFile makes an empty cache at path, in place of whatever is there.
func createFile(path string) (*file, error) {
	_ = os.Remove(path)
	f := &file{unindexed: map[Key]uint64{}}
	if err := f.connect(path, false); err != nil {
		return nil, err
	}
	err := f.db.Update(func(tx *bolt.Tx) error {
		for _, name := range [][]byte{recordsBucket, indexBucket, metaBucket} {
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		return tx.Bucket(metaBucket).Put(versionKey, encodeNumber(formatVersion))
	})
	if err != nil {
		f.abandon()
		return nil, err
	}
	return f, nil
}

// openFile opens an existing cache. It looks first without writing, as bbolt
// trusts a file that it opens for writing, and takes an empty one for new.
func openFile(path string, size int64, readOnly bool) (*file, error) {
	if size < 4*4096 {
		return nil, fmt.Errorf("%w: the file is cut short", errDamaged)
	}
	f := &file{unindexed: map[Key]uint64{}}
	err := guarded(func() error {
		if err := f.connect(path, true); err != nil {
			return err
		}
		if err := f.db.View(func(tx *bolt.Tx) error { return f.load(tx, size) }); err != nil || readOnly {
			return err
		}
		if err := f.db.Close(); err != nil {
			return err
		}
		return f.connect(path, false)
	})
	if err != nil {
		f.abandon()
		return nil, err
	}
	return f, nil
}

func (f *file) load(tx *bolt.Tx, size int64) error {
	if tx.Size() > size {
		return fmt.Errorf("%w: the file is cut short", errDamaged)
	}
	meta := tx.Bucket(metaBucket)
	switch version := decodeNumber(meta.Get(versionKey)); {
	case version > formatVersion && version < 100:
		return fmt.Errorf("the cache has format %d, from a newer thresh; upgrade to use it", version)
	case version != formatVersion:
		return fmt.Errorf("%w: it has no format version", errDamaged)
	}
	cursor := tx.Bucket(recordsBucket).Cursor()
	for serial, record := cursor.Seek(encodeNumber(decodeNumber(meta.Get(indexedKey)) + 1)); serial != nil; serial, record = cursor.Next() {
		entry, err := decode(record)
		if err != nil {
			return err
		}
		f.unindexed[entry.Key] = decodeNumber(serial)
	}
	if size > checkedWhole {
		return nil
	}
	if err := tx.Bucket(indexBucket).ForEach(func(key, serial []byte) error {
		_, err := read(tx, Key(key), serial)
		return err
	}); err != nil {
		return err
	}
	return f.walk(tx, func(Entry) error { return nil })
}

func (f *file) abandon() {
	if f.db != nil {
		_ = guarded(f.db.Close)
	}
	if f.handle != nil {
		_ = f.handle.Close()
	}
}

func (f *file) serialOf(tx *bolt.Tx, key Key) []byte {
	f.mu.Lock()
	serial, ok := f.unindexed[key]
	f.mu.Unlock()
	if ok {
		return encodeNumber(serial)
	}
	return tx.Bucket(indexBucket).Get(key[:])
}

func read(tx *bolt.Tx, key Key, serial []byte) (Entry, error) {
	entry, err := decode(tx.Bucket(recordsBucket).Get(serial))
	if err == nil && entry.Key != key {
		err = fmt.Errorf("%w: its index points to the wrong entry", errDamaged)
	}
	return entry, err
}

func (f *file) get(key Key) (entry Entry, found bool, err error) {
	// The order matters: a serial is listed only once it is committed, and
	// unlisted only once it is indexed, so a transaction begun later sees it.
	f.mu.Lock()
	recent, isRecent := f.unindexed[key]
	f.mu.Unlock()
	err = f.db.View(func(tx *bolt.Tx) error {
		serial := encodeNumber(recent)
		if !isRecent {
			if serial = tx.Bucket(indexBucket).Get(key[:]); serial == nil {
				return nil
			}
		}
		entry, err = read(tx, key, serial)
		entry.Value, found = bytes.Clone(entry.Value), err == nil
		return err
	})
	return entry, found, err
}

// walk visits the current entry of each key, oldest first.
func (f *file) walk(tx *bolt.Tx, visit func(Entry) error) error {
	return tx.Bucket(recordsBucket).ForEach(func(serial, record []byte) error {
		entry, err := decode(record)
		if err != nil {
			return err
		}
		switch current := f.serialOf(tx, entry.Key); {
		case current == nil:
			return fmt.Errorf("%w: its index lacks an entry", errDamaged)
		case bytes.Equal(current, serial):
			return visit(entry)
		}
		return nil
	})
}

// put appends entries in one durable transaction. One goroutine writes at a time.
func (f *file) put(entries []Entry) error {
	var first uint64
	err := f.db.Update(func(tx *bolt.Tx) error {
		records := tx.Bucket(recordsBucket)
		records.FillPercent = 1
		first = records.Sequence() + 1
		for i, entry := range entries {
			if err := records.Put(encodeNumber(first+uint64(i)), entry.encode()); err != nil {
				return err
			}
			if entry.Expires.IsZero() {
				continue
			}
			erase := entry.Expires
			if f.serialOf(tx, entry.Key) != nil {
				erase = time.UnixMilli(1) // the value that it replaces is overdue
			}
			if due := sweepDue(tx); due.IsZero() || erase.Before(due) {
				if err := tx.Bucket(metaBucket).Put(sweepKey, encodeTime(erase)); err != nil {
					return err
				}
			}
		}
		return records.SetSequence(first + uint64(len(entries)) - 1)
	})
	if err != nil {
		return err
	}
	f.mu.Lock()
	for i, entry := range entries {
		f.unindexed[entry.Key] = first + uint64(i)
	}
	f.mu.Unlock()
	if len(f.unindexed) >= maxIndexLag {
		return f.updateIndex()
	}
	return nil
}

func sweepDue(tx *bolt.Tx) time.Time { return decodeTime(tx.Bucket(metaBucket).Get(sweepKey)) }

func (f *file) updateIndex() error {
	if len(f.unindexed) == 0 {
		return nil
	}
	keys := slices.SortedFunc(maps.Keys(f.unindexed), func(a, b Key) int { return bytes.Compare(a[:], b[:]) })
	err := f.db.Update(func(tx *bolt.Tx) error {
		index := tx.Bucket(indexBucket)
		index.FillPercent = 0.8
		for i := range keys {
			if err := index.Put(keys[i][:], encodeNumber(f.unindexed[keys[i]])); err != nil {
				return err
			}
		}
		return tx.Bucket(metaBucket).Put(indexedKey, encodeNumber(tx.Bucket(recordsBucket).Sequence()))
	})
	if err == nil {
		f.mu.Lock()
		clear(f.unindexed)
		f.mu.Unlock()
	}
	return err
}
