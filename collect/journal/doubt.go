package journal

import (
	"time"

	"thresh/collect/extract"
)

const (
	// OneNight is how long an emptied list, or the loss of a required field, must last to be believed.
	OneNight = 12 * time.Hour
	// OneWeek is how long another page must stand in an item's place before the item is gone.
	OneWeek = 7 * 24 * time.Hour
)

// Doubt is the part of a visit that keeps a bad night from costing what the page gave before.
type Doubt struct {
	// Former is what the page gave when it was last believed, if this visit is not.
	Former *Content `json:"former,omitempty"`
	// Since is when the page first answered as it does now.
	Since time.Time `json:"since,omitzero"`
	// Emptied marks a list that had something, and is now empty or dead.
	Emptied bool `json:"emptied,omitzero"`
	// FailedBefore means that it failed in the previous crawl too.
	FailedBefore bool `json:"failed_before,omitzero"`
	// RefusedBefore means that the site refused it then.
	RefusedBefore bool `json:"-"`
	// NotFound means that it is dead by its words, and not by its status.
	NotFound bool `json:"not_found,omitzero"`
	// Retired means that the doubt has ended, and with it the page's item.
	Retired bool `json:"retired,omitzero"`
	// Stranger marks a bare page that has never given an item, and Scant one with at most half of its fields.
	Stranger bool `json:"stranger,omitzero"`
	Scant    bool `json:"scant,omitzero"`
	// Repeat marks a page of a list that equals an earlier one.
	Repeat bool `json:"repeat,omitzero"`

	Likeness `json:",inline"`
}

// Likeness describes a page that may be standing in for the real one.
type Likeness struct {
	// Look names the page, Title its title if it is short, and Was the item that it replaced.
	Look  uint64 `json:"look,omitzero"`
	Title uint64 `json:"title,omitzero"`
	Was   uint64 `json:"was,omitzero"`
	// Values names all that it gave in that item's place, as the rest of the page may echo its address.
	Values uint64 `json:"values,omitzero"`
	// Canonical is another page that it claims to be.
	Canonical string `json:"canonical,omitempty"`
	// Lessened means that it has another title and fewer fields, and Displaced that no value is
	// left, and that a redirect led to it or the site's menus are gone.
	Lessened  bool `json:"lessened,omitzero"`
	Displaced bool `json:"displaced,omitzero"`
}

// Known returns what the page gave when it was last believed. It is nil if that was nothing.
func (v *Visit) Known() *Content {
	switch {
	case v == nil:
		return nil
	case v.Former != nil:
		return v.Former
	case v.Outcome == Fetched && !v.IsEmpty():
		return &v.Content
	}
	return nil
}

// Withhold makes the visit keep what an earlier one knew, and dates the present state.
func (v *Visit) Withhold(earlier *Visit) {
	v.Former = earlier.Known()
	if v.Stalled != "" && earlier != nil && earlier.Stalled != "" {
		v.Former = earlier.Former // part of a list is no standard for it
	}
	v.FailedBefore = earlier != nil && earlier.Outcome == Failed
	v.RefusedBefore = earlier.FailedFor(ReasonRefused)
	v.Since = v.Time
	switch {
	case earlier.WasLetGo() && v.patience() == OneWeek:
		v.Since = v.Time.Add(-OneWeek) // it has had its week
	case earlier != nil && !earlier.Since.IsZero() && earlier.patience() == v.patience():
		v.Since = earlier.Since
	}
}

// WasLetGo reports whether there is a visit, and another page has stood in its place for good.
func (v *Visit) WasLetGo() bool { return v != nil && v.Retired && v.Outcome == Dead }

// patience returns how long the visit's answer must last to be believed, or 0 if time proves nothing.
func (v *Visit) patience() time.Duration {
	switch {
	case v.Emptied || v.FailedFor(ReasonEmpty) && len(v.Lacking) > 0:
		return OneNight
	case v.FailedFor(ReasonEmpty, ReasonInterstitial, ReasonMaintenance, ReasonOffSite, ReasonNotPage):
		return OneWeek
	}
	return 0
}

// Settle believes an answer that has lasted, or that the user accepts, and reports whether that changed the visit.
// The time is that of the fetch, so that reading a stored page again proves nothing.
func (v *Visit) Settle(accepted bool) bool {
	patience := v.patience()
	lasted := patience > 0 && !v.Since.IsZero() && v.Time.Sub(v.Since) >= patience
	mayBeAccepted := patience > 0 || v.Outcome == Disallowed && v.Former != nil
	if !lasted && (!accepted || !mayBeAccepted) {
		return false
	}
	if v.FailedFor(ReasonEmpty) {
		v.Outcome = Fetched
	} else if v.Outcome == Failed {
		v.Outcome = Dead
	}
	v.Failure = nil
	v.Doubt = Doubt{Retired: true, Repeat: v.Repeat, Likeness: v.Likeness}
	return true
}

// adoptFormat1 gives a visit of the first release, which had no Former, its doubt.
func (v *Visit) adoptFormat1() {
	if v.Emptied && v.Former == nil {
		v.Former = &Content{}
		v.Since = v.Time
	}
	if v.Outcome == Failed && v.Former == nil && len(v.Items) > 0 {
		v.Former = &Content{Final: v.Final, Result: extract.Result{Items: v.Items}}
		v.Items = nil
	}
}
