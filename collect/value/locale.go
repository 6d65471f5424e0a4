// Package value reads numbers and dates as sites write them. It would rather
// refuse a text than guess at it.
package value

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"
)

// Locale is how a site writes numbers and dates. The zero value knows nothing,
// and so refuses what only a locale could settle.
type Locale struct {
	tag          string
	decimalComma bool
	order        dateOrder
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Locale) UnmarshalText(text []byte) error {
	tag, err := language.Parse(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a locale; write it like en-US, de-DE or ja-JP", text)
	}
	*l = Locale{tag: tag.String(), order: dayFirst}
	l.decimalComma = strings.Contains(message.NewPrinter(tag).Sprint(number.Decimal(1.5)), ",")
	switch region, _ := tag.Region(); {
	case slices.Contains([]string{"US", "PH"}, region.String()):
		l.order = monthFirst
	case slices.Contains([]string{"JP", "CN", "TW", "KR", "HU", "CA"}, region.String()):
		l.order = unknownOrder // these put the year first, so other forms follow no rule
	}
	return nil
}

// MarshalText lets a Locale be part of a fingerprint.
func (l Locale) MarshalText() ([]byte, error) { return []byte(l.tag), nil }

// Tag returns the BCP 47 tag, or "" if there is none.
func (l Locale) Tag() string { return l.tag }
