package browser

import (
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const profilePattern = "thresh-browser-*"

// profile is a browser's temporary folder. Its owner holds a lock in it, which
// is how a later run tells the folder of a killed one from that of a live one.
type profile struct {
	path string
	lock *flock.Flock
}

func newProfile() (*profile, error) {
	sweepProfiles()
	path, err := os.MkdirTemp("", profilePattern)
	if err != nil {
		return nil, err
	}
	// The lock takes its name only once it is held, so that no sweep finds it free.
	p := &profile{path, flock.New(filepath.Join(path, "owner.new"))}
	if err := p.lock.Lock(); err != nil {
		p.remove()
		return nil, err
	}
	_ = os.Rename(p.lock.Path(), filepath.Join(path, "owner"))
	return p, nil
}

func sweepProfiles() {
	paths, _ := filepath.Glob(filepath.Join(os.TempDir(), profilePattern))
	for _, path := range paths {
		info, err := os.Lstat(path)
		if err != nil || !info.IsDir() {
			continue
		}
		for _, name := range []string{"owner", "owner.new"} {
			left := profile{path, flock.New(filepath.Join(path, name), flock.SetFlag(os.O_RDWR))}
			if name == "owner" || time.Since(info.ModTime()) > time.Minute {
				if free, _ := left.lock.TryLock(); free {
					left.remove()
				}
			}
		}
	}
}

func (p *profile) remove() {
	_ = p.lock.Unlock()
	// A browser's children may write for a moment after it has gone.
	for try := 0; os.RemoveAll(p.path) != nil && try < 10; try++ {
		time.Sleep(50 * time.Millisecond)
	}
}
