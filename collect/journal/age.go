package journal

import (
	"os"
	"path/filepath"
	"time"

	"thresh/pipeline/safefile"
)

const startedFile = "started"

// Started returns when the crawl in a folder began, and whether it has any visit.
// A crawl that does not say is dated by its journal's last line.
func Started(folder string) (started time.Time, hasVisits bool) {
	info, err := os.Stat(filepath.Join(folder, journalFile))
	if err != nil || info.Size() == 0 {
		return time.Now(), false
	}
	text, _ := os.ReadFile(filepath.Join(folder, startedFile))
	if started.UnmarshalText(text) != nil || info.ModTime().Before(started) {
		return info.ModTime(), true
	}
	return started, true
}

func noteStart(folder string, started time.Time) error {
	text, err := started.UTC().MarshalText()
	if err != nil {
		return err
	}
	return safefile.WriteUnsynced(filepath.Join(folder, startedFile), text)
}
