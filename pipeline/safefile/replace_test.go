//go:build unix

package safefile

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectFiles(t *testing.T, folder string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if !slices.Equal(names, want) {
		t.Errorf("the folder holds %v, want %v", names, want)
	}
}

func TestALinkAndAModeAreKept(t *testing.T) {
	folder := t.TempDir()
	link, target := filepath.Join(folder, "link"), filepath.Join(folder, "target")
	must(t, os.Symlink("target", link))
	must(t, Write(link, []byte("through a link to nothing")))
	must(t, os.Chmod(target, 0o660))
	must(t, Write(link, []byte("new")))

	content, err := os.ReadFile(target)
	must(t, err)
	info, err := os.Stat(target)
	must(t, err)
	if string(content) != "new" || info.Mode() != 0o660 {
		t.Errorf("the target has %q and mode %v", content, info.Mode())
	}
	_, err = os.Readlink(link)
	must(t, err)
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	folder := t.TempDir()
	path, fault := filepath.Join(folder, "file"), errors.New("fault")
	must(t, Write(path, []byte("old")))
	err := Replace(path, func(w *bufio.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return fault
	})
	if content, _ := os.ReadFile(path); !errors.Is(err, fault) || string(content) != "old" {
		t.Errorf("got %v and %.20q", err, content)
	}
	expectFiles(t, folder, "file")
}

func TestWritersNeverMixTheirContent(t *testing.T) {
	const size = 300_000
	folder := t.TempDir()
	path := filepath.Join(folder, "file")
	var writers sync.WaitGroup
	for writer := range byte(4) {
		writers.Go(func() {
			for range 10 {
				err := Write(path, bytes.Repeat([]byte{writer}, size))
				content, _ := os.ReadFile(path)
				if err != nil || len(content) != size || bytes.Count(content, content[:1]) != size {
					t.Errorf("got %v, and %d bytes that are not one writer's", err, len(content))
				}
			}
		})
	}
	writers.Wait()
	expectFiles(t, folder, "file")
}

func TestOnlyAKilledWritersDraftsAreRemoved(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{".file.123.tmp", ".file.tmp", ".file.mine.tmp"} {
		must(t, os.WriteFile(filepath.Join(folder, name), nil, 0o666))
	}
	path := filepath.Join(folder, "file")
	live, err := NewDraft(path)
	must(t, err)
	defer live.Discard()
	must(t, Write(path, nil))
	must(t, live.Commit())
	expectFiles(t, folder, ".file.mine.tmp", "file")
}
