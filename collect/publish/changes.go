package publish

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/zeebo/xxh3"

	"thresh/pipeline"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/safefile"
)

// Changes wait in a file of their own until raw.jsonl has been replaced. A mark, written just before
// that, names the new raw.jsonl and the log's size. So after a kill they reach the log once, or not at all.
const (
	pendingFile = "changes.pending"
	markFile    = "changes.mark"
)

type mark struct {
	RawHash uint64 `json:"raw_hash"`
	LogSize int64  `json:"log_size"`
}

// changeLog adds one publication's changes to changes.jsonl.
type changeLog struct {
	folder  pipeline.Folder
	pending *jsonl.Appender
	// mark is set once the changes are prepared.
	mark *mark
}

func (l *changeLog) add(change pipeline.Change) (err error) {
	if l.pending == nil {
		if l.pending, err = jsonl.OpenAppender(l.folder.CrawlPath(pendingFile)); err != nil {
			return err
		}
	}
	_, err = l.pending.Append(jsonl.Marshal(change))
	return err
}

// prepare makes the changes outlast a kill, for the raw.jsonl with that hash.
func (l *changeLog) prepare(rawHash uint64) error {
	if l.pending == nil {
		return nil
	}
	if err := errors.Join(l.pending.Sync(), l.pending.Close()); err != nil {
		return err
	}
	log, err := jsonl.OpenAppender(l.folder.Path(pipeline.ChangesFile))
	if err != nil {
		return err
	}
	defer log.Close()
	l.mark = &mark{rawHash, log.Size()}
	return safefile.Write(l.folder.CrawlPath(markFile), jsonl.Marshal(l.mark))
}

// FinishChanges logs the changes of a publication that has replaced raw.jsonl, and drops those of one that has not.
func FinishChanges(folder pipeline.Folder) error {
	l := changeLog{folder: folder}
	var m mark
	text, _ := os.ReadFile(l.folder.CrawlPath(markFile))
	if json.Unmarshal(text, &m) == nil && hashOfFile(folder.Path(pipeline.RawFile)) == m.RawHash {
		l.mark = &m
	}
	return l.finish()
}

// finish logs the changes, if they have a mark, and removes their files.
func (l *changeLog) finish() error {
	if l.mark != nil {
		if err := l.commit(l.mark.LogSize); err != nil {
			return err
		}
	}
	for _, file := range []string{markFile, pendingFile} {
		if err := os.Remove(l.folder.CrawlPath(file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func hashOfFile(path string) uint64 {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	hash := xxh3.New()
	_, _ = io.Copy(hash, file)
	return hash.Sum64()
}

// commit writes the pending changes at the log's marked size, over whatever part of them is there.
func (l *changeLog) commit(markedSize int64) error {
	pending, err := os.Open(l.folder.CrawlPath(pendingFile))
	if err != nil {
		return err
	}
	defer pending.Close()
	log, err := os.OpenFile(l.folder.Path(pipeline.ChangesFile), os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer log.Close()
	size, err := log.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = log.Seek(min(size, markedSize), io.SeekStart) // it may have been rotated since
	}
	if err == nil {
		_, err = io.Copy(log, pending)
	}
	return errors.Join(err, log.Sync())
}
