package browser

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/headlessexperimental"
	"github.com/chromedp/cdproto/page"

	"thresh/collect/fetch"
)

// Drawing is a third of a fast page's cost, so a page gets a tab that draws only when
// told to. It is given frames if it asks for them, or is not ready after frameDelay.
// A type of page that mostly asks for them gets ordinary tabs.
//
// Chromium crashes if two such tabs have a frame pending at once. They take
// turns, and wherever that gets stuck, ordinary tabs take over.
const (
	frameDelay    = 200 * time.Millisecond
	frameInterval = 16 * time.Millisecond
	framePatience = time.Second
)

// frameControl is one browser's state in this.
type frameControl struct {
	// turn is held while a frame is pending, and for good if one never came.
	turn chan struct{}
	off  atomic.Bool
}

// frameless reports whether an order can go to a tab that does not draw by itself.
func (o Order) frameless() bool { return o.isPlain() && !o.Lessons.wantsFrames() }

// drawFrame has the tab draw once. It reports false if it could not have its turn.
func (t *Tab) drawFrame(params headlessexperimental.BeginFrameParams) (screenshot []byte, ok bool) {
	frames := &t.instance.frames
	select {
	case frames.turn <- struct{}{}:
	case <-time.After(framePatience):
		frames.off.Store(true)
		return nil, false
	}
	ctx, cancel := context.WithTimeout(t.ctx, framePatience)
	defer cancel()
	frame, _ := cdp.Call(ctx, t.session, headlessexperimental.BeginFrame, params)
	if ctx.Err() != nil {
		frames.off.Store(true)
		t.spoilt.Store(true)
		return nil, false
	}
	<-frames.turn
	return frame.ScreenshotData, true
}

// supplyFrames draws for the page from now on, until its visit ends.
func (v *visit) supplyFrames() {
	if v.framed {
		return
	}
	v.framed = true
	ctx, cancel := context.WithCancel(v.ctx)
	done := make(chan struct{})
	v.stopFrames = func() {
		cancel()
		<-done
	}
	go func() {
		defer close(done)
		// A page whose script never yields would keep the turn, so it must answer first.
		for pause := 0; v.tab.call(ctx, nil, "pause", pause) == nil; pause = int(frameInterval.Milliseconds()) {
			_, ok := v.tab.drawFrame(headlessexperimental.BeginFrameParams{NoDisplayUpdates: new(true)})
			if !ok && ctx.Err() == nil {
				v.abort(fetch.Errorf(fetch.BrowserLost, "the tab could not draw"))
			}
		}
	}()
}

// Screenshot returns the page as a PNG, or nil if the tab cannot draw it.
func (t *Tab) Screenshot() (png []byte) {
	if t.hung {
		return nil
	}
	if !t.frameless {
		ctx, cancel := context.WithTimeout(t.ctx, 3*framePatience)
		defer cancel()
		shot, _ := cdp.Call(ctx, t.session, page.CaptureScreenshot, page.CaptureScreenshotParams{})
		return shot.Data
	}
	params := headlessexperimental.BeginFrameParams{Screenshot: &headlessexperimental.ScreenshotParams{}}
	const mostTries = 5 // a page's first frames may be empty
	for try, ok := 0, true; ok && len(png) == 0 && try < mostTries; try++ {
		png, ok = t.drawFrame(params)
	}
	return png
}
