package collect

import (
	"os"
	"path"
	"strconv"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"thresh/collect/browser"
	"thresh/collect/fetch"
	"thresh/pipeline"
)

const (
	mostEvidence    = 200 // pages in one run
	largestEvidence = 2 << 20
)

// evidence keeps what failed pages looked like. A nil evidence keeps nothing.
type evidence struct {
	folder pipeline.Folder
	count  atomic.Int32
}

// keep saves a failed page, and a screenshot if there is a tab. It does what it can: evidence is not worth a run.
func (e *evidence) keep(v *visit, page *fetch.Page, tab *browser.Tab) {
	if e == nil || v.Failure == nil || len(page.Views) == 0 || e.count.Add(1) > mostEvidence {
		return
	}
	save := func(extension string, data []byte) string {
		name := path.Join(pipeline.EvidenceDir, strconv.FormatUint(xxh3.HashString(v.URL), 36)+extension)
		if data == nil {
			return ""
		}
		if err := os.MkdirAll(e.folder.Path(pipeline.EvidenceDir), 0o777); err != nil {
			return ""
		}
		if err := os.WriteFile(e.folder.Path(name), data, 0o666); err != nil {
			return ""
		}
		return name
	}
	view := page.Views[len(page.Views)-1]
	v.Failure.HTML = save(".html", view[:min(len(view), largestEvidence)])
	if tab != nil {
		v.Failure.Screenshot = save(".png", tab.Screenshot())
	}
}

// sweep deletes the evidence of all but these failures.
func (e *evidence) sweep(failures []pipeline.FailedPage) {
	wanted := map[string]bool{}
	for _, failure := range failures {
		wanted[failure.HTML], wanted[failure.Screenshot] = true, true
	}
	files, _ := os.ReadDir(e.folder.Path(pipeline.EvidenceDir))
	for _, file := range files {
		if name := path.Join(pipeline.EvidenceDir, file.Name()); !wanted[name] {
			_ = os.Remove(e.folder.Path(name))
		}
	}
}
