package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"thresh/cache"
	"thresh/cache/cachetest"
)

func entry(n int) cache.Entry {
	value := bytes.Repeat(fmt.Appendf(nil, "<%d>", n), 1+n%50*n%700)
	return cache.Entry{Key: cache.Digest(fmt.Append(nil, n)), Kind: 1, Stored: time.UnixMilli(1), Value: value}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string) *Store {
	t.Helper()
	store, err := Open(path, Options{Notify: func(string, ...any) {}})
	must(t, err)
	return store
}

// held counts the first n entries that the store has, and fails on a wrong one.
func held(t *testing.T, store *Store, n int) (count int) {
	t.Helper()
	for i := range n {
		got, err := store.Get(entry(i).Key)
		must(t, err)
		if !got[0].Exists() {
			continue
		}
		if !bytes.Equal(got[0].Value, entry(i).Value) {
			t.Fatalf("entry %d has the value %.40q", i, got[0].Value)
		}
		count++
	}
	return count
}

func TestStore(t *testing.T) {
	cachetest.Run(t, func(t *testing.T) cachetest.Opener {
		path := filepath.Join(t.TempDir(), "cache.db")
		store := open(t, path)
		t.Cleanup(func() { must(t, store.Close()) })
		return func() cache.Store {
			must(t, store.Close())
			store = open(t, path)
			return store
		}
	})
}

func TestEntriesOutliveAProcessThatNeverCloses(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache.db")
	store := open(t, path)
	var writers sync.WaitGroup
	for i := range 200 {
		writers.Go(func() {
			if err := store.Put(entry(i)); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	store.file.abandon()
	store = open(t, path)
	defer store.Close()
	if count := held(t, store, 200); count != 200 {
		t.Errorf("%d of 200 are held", count)
	}
}

func TestAReaderDoesNotKeepAWriterOut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache.db")
	store := open(t, path)
	must(t, store.Put(entry(0)))
	must(t, store.Close())
	reader, err := Open(path, Options{ReadOnly: true})
	must(t, err)
	defer reader.Close()

	store = open(t, path)
	must(t, store.Put(entry(1)))
	if _, err := Open(path, Options{}); !errors.Is(err, ErrBusy) {
		t.Errorf("a second writer got %v", err)
	}
	must(t, store.Close())
	store = open(t, path)
	defer store.Close()
	if held(t, store, 2) != 2 || held(t, reader, 2) != 1 {
		t.Errorf("the writer has %d entries, and the reader %d", held(t, store, 2), held(t, reader, 2))
	}
}

func TestANewFileAsksToBeRefilledUntilItHasBeen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache.db")
	asked := 0
	for _, outcome := range []error{errors.New("fault"), nil, nil} {
		store := open(t, path)
		_ = store.Refill(func() error {
			asked++
			return outcome
		})
		must(t, store.Close())
	}
	if asked != 2 {
		t.Errorf("it asked %d times", asked)
	}
}

func TestASalvageDoesNotBringBackWhatWasDeleted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache.db")
	store := open(t, path)
	must(t, store.Put(entry(0), entry(1)))
	must(t, store.Delete(entry(0).Key))
	must(t, store.Close())
	whole, err := os.ReadFile(path)
	must(t, err)
	clear(whole[:8192])
	must(t, os.WriteFile(path, whole, 0o666))
	store = open(t, path)
	defer store.Close()
	if held(t, store, 1) != 0 || held(t, store, 2) != 1 {
		t.Errorf("%d entries are held", held(t, store, 2))
	}
}

func TestDamageNeverPanicsOrServesAWrongValue(t *testing.T) {
	const count = 300
	path := filepath.Join(t.TempDir(), "cache.db")
	store := open(t, path)
	for i := range count {
		must(t, store.Put(entry(i)))
	}
	must(t, store.Close())
	whole, err := os.ReadFile(path)
	must(t, err)
	used := len(bytes.TrimRight(whole, "\x00"))

	random := rand.New(rand.NewPCG(1, 1))
	for round := range 400 {
		damaged, fewest := bytes.Clone(whole), count-60
		page := damaged[random.IntN(used/4096)*4096:][:4096]
		switch round % 4 {
		case 0:
			damaged, fewest = damaged[:random.IntN(used)], 0
		case 1:
			clear(page)
		case 2:
			page[random.IntN(64)] = byte(random.IntN(256)) // where bbolt keeps its own structure
		default:
			for range 10 {
				damaged[random.IntN(used)] ^= byte(1 + random.IntN(255))
			}
		}
		must(t, os.WriteFile(path, damaged, 0o666))
		store := open(t, path)
		must(t, store.Put(entry(count)))
		if kept := held(t, store, count+1); kept < fewest {
			t.Fatalf("round %d: only %d entries were kept", round, kept)
		}
		must(t, store.Close())
	}
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache.db")
	store := open(t, path)
	must(t, store.file.db.Update(func(tx *bbolt.Tx) error {
		return tx.Bucket(metaBucket).Put(versionKey, encodeNumber(format+1))
	}))
	must(t, store.Close())
	if _, err := Open(path, Options{}); err == nil || !strings.Contains(err.Error(), "newer thresh") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkPutFrom64Workers(b *testing.B) {
	store := open(b, filepath.Join(b.TempDir(), "cache.db"))
	defer store.Close()
	b.SetParallelism(32)
	b.RunParallel(func(work *testing.PB) {
		for work.Next() {
			_ = store.Put(entry(50 * rand.IntN(1<<30)))
		}
	})
}
