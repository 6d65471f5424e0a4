package safefile

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const draftSuffix = ".tmp"

func draftPath(target string, number uint64) string {
	return filepath.Join(filepath.Dir(target), fmt.Sprintf(".%s.%d%s", filepath.Base(target), number, draftSuffix))
}

func isDraftOf(target, name string) bool {
	rest, hasPrefix := strings.CutPrefix(name, "."+filepath.Base(target))
	number, hasSuffix := strings.CutSuffix(rest, draftSuffix)
	return hasPrefix && hasSuffix && strings.Trim(strings.TrimPrefix(number, "."), "0123456789") == ""
}

// enterFolder takes the shared lock that each writer holds on the target's
// folder. One that finds no other there first removes the drafts of killed writers.
func enterFolder(target string) (leave func()) {
	if runtime.GOOS == "windows" {
		removeDrafts(target) // it has no locks on folders, but refuses to remove an open file
		return func() {}
	}
	folder := flock.New(filepath.Dir(target), flock.SetFlag(os.O_RDONLY))
	if alone, _ := folder.TryLock(); alone {
		removeDrafts(target)
		_ = folder.Unlock()
	}
	// A lock that another program keeps on the folder must not hold us up.
	const patience = 50 * time.Millisecond
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, _ = folder.TryRLockContext(ctx, time.Millisecond)
	return func() { _ = folder.Unlock() }
}

func removeDrafts(target string) {
	entries, _ := os.ReadDir(filepath.Dir(target))
	for _, entry := range entries {
		if isDraftOf(target, entry.Name()) {
			_ = os.Remove(filepath.Join(filepath.Dir(target), entry.Name()))
		}
	}
}

// RemoveLeftovers removes the drafts of a file that killed writers have left.
func RemoveLeftovers(path string) { enterFolder(Resolve(path))() }
