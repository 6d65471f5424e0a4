package browser

import (
	"cmp"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var keys = map[string]string{
	"Enter": kb.Enter, "Tab": kb.Tab, "Escape": kb.Escape, "Space": " ", "Backspace": kb.Backspace,
	"ArrowDown": kb.ArrowDown, "ArrowUp": kb.ArrowUp, "ArrowLeft": kb.ArrowLeft, "ArrowRight": kb.ArrowRight,
	"PageDown": kb.PageDown, "PageUp": kb.PageUp, "Home": kb.Home, "End": kb.End,
}

// act does the recipe's actions, each on a page that has settled and so has its handlers in place.
func (v *visit) act() error {
	for _, action := range v.Recipe.Actions {
		if err := v.settle(); err != nil {
			return err
		}
		if err := v.do(action); err != nil {
			return err
		}
		v.renewDeadline()
	}
	return nil
}

func (v *visit) do(action Action) error {
	target := cmp.Or(action.Click, action.Fill, action.Select, action.Wait)
	if action.Optional && target != nil {
		var present bool
		if err := v.call(v.step, &present, "has", target.Text); err != nil || !present {
			return err
		}
	}
	switch {
	case action.Click != nil:
		return v.await(target.Text, "click", nil)
	case action.Select != nil:
		return v.await(target.Text, "select", nil, action.Value)
	case action.Wait != nil:
		return v.await(target.Text, "wait", nil)
	case action.Fill != nil:
		if err := v.await(target.Text, "focus", nil); err != nil {
			return err
		}
		// Typed by the browser, the text reaches frameworks that ignore a value set by script.
		_, err := cdp.Call(v.step, v.tab.session, input.InsertText, input.InsertTextParams{Text: action.Value})
		return err
	case action.Press != "":
		return chromedp.Do(v.step, chromedp.KeyEvent(keys[string(action.Press)]))
	}
	return v.sleep(action.Sleep.Std())
}

func (v *visit) sleep(duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-v.ctx.Done():
		return v.ctx.Err()
	}
}
