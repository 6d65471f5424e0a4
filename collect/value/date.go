package value

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

type dateOrder int

const (
	unknownOrder dateOrder = iota
	dayFirst
	monthFirst
)

var (
	era       = regexp.MustCompile(`(令和|平成|昭和) ?(\d{1,2}|元) ?年`)
	eraBefore = map[string]int{"令和": 2018, "平成": 1988, "昭和": 1925}

	yearFirst = regexp.MustCompile(`\b(\d{4}) ?[-/.年년] ?(\d\d?)(?: ?[-/.月월] ?(\d\d?)(?: ?[日일])?| ?[月월])`)
	yearLast  = regexp.MustCompile(`\b(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})\b`)
	dayMonth  = regexp.MustCompile(`\b(\d\d?)(?:st|nd|rd|th|er|\.)?[ -](?:of |de )?(\pL{3,})\.?,?[ -](?:de )?(\d{4})\b`)
	monthDay  = regexp.MustCompile(`(\pL{3,})\.? (?:(\d\d?)(?:st|nd|rd|th)?,? )?(\d{4})\b`)

	clock = regexp.MustCompile(`(?i)^(?:T|\D{0,8}?)(午前|午後)? ?` +
		`(\d\d?)(?::|時)(\d\d)分?(?::(\d\d)(?:\.\d+)?)? ?([ap]\.?m\b\.?)? ?` +
		`(?:(?:GMT|UTC)?([+-]\d\d?):?(\d\d)?|(Z|UTC|GMT|JST)\b)?`)
	// What may not follow a date: the rest of a range, or a zone whose offset we do not know.
	unread = regexp.MustCompile(`^\d|^ ?[-–~〜] ?\d|^ ?[A-Z]{1,3}T\b|\d{4}`)
)

// monthNames holds English, German, French, Spanish, Italian, Portuguese and Dutch.
var monthNames = [12]string{
	"january januar janvier enero gennaio janeiro januari",
	"february februar février febrero febbraio fevereiro februari",
	"march märz mars marzo março maart",
	"april avril abril aprile",
	"may mai mayo maggio maio mei",
	"june juni juin junio giugno junho",
	"july juli juillet julio luglio julho",
	"august août agosto augustus",
	"september septembre septiembre settembre setembro",
	"october oktober octobre octubre ottobre outubro",
	"november novembre noviembre novembro",
	"december dezember décembre diciembre dicembre dezembro",
}

// monthOf returns the one month that has a name beginning with word, or 0.
func monthOf(word string) (month int) {
	for i, names := range monthNames {
		if strings.Contains(" "+names, " "+strings.ToLower(word)) {
			if month != 0 {
				return 0
			}
			month = i + 1
		}
	}
	return month
}

func integer(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// Date reads the one date in text and returns it in ISO 8601, as precisely as
// it was written: a month, a day, or a time with or without its offset.
func Date(text string, locale Locale) (string, bool) {
	if len(text) > maxLength {
		return "", false
	}
	text = era.ReplaceAllStringFunc(norm.NFKC.String(text), func(written string) string {
		match := era.FindStringSubmatch(written)
		return strconv.Itoa(eraBefore[match[1]]+max(integer(match[2]), 1)) + "年"
	})
	year, month, day, found := findDate(text, locale)
	if found == "" {
		return "", false
	}
	before, after, _ := strings.Cut(text, found)
	date := time.Date(year, time.Month(month), max(integer(day), 1), 0, 0, 0, 0, time.UTC)
	written, after, ok := readClock(after)
	exists := int(date.Month()) == month && (day == "" || integer(day) != 0)
	if !ok || !exists || unread.MatchString(after) || endsInRange.MatchString(before) {
		return "", false
	}
	if day == "" {
		return date.Format("2006-01"), !strings.ContainsAny(before, "0123456789")
	}
	return date.Format(time.DateOnly) + written, true
}

var endsInRange = regexp.MustCompile(`\d\.? ?[-–~〜] ?$|\d{4}`)

func findDate(text string, locale Locale) (year, month int, day, found string) {
	if m := yearFirst.FindStringSubmatch(text); m != nil {
		return integer(m[1]), integer(m[2]), m[3], m[0]
	}
	if m := yearLast.FindStringSubmatch(text); m != nil {
		first, second := integer(m[1]), integer(m[2])
		switch {
		case first > 12 || first == second || second <= 12 && locale.order == dayFirst:
			return integer(m[3]), second, m[1], m[0]
		case second > 12 || locale.order == monthFirst:
			return integer(m[3]), first, m[2], m[0]
		}
		return 0, 0, "", ""
	}
	if m := dayMonth.FindStringSubmatch(text); m != nil && monthOf(m[2]) > 0 {
		return integer(m[3]), monthOf(m[2]), m[1], m[0]
	}
	if m := monthDay.FindStringSubmatch(text); m != nil && monthOf(m[1]) > 0 {
		return integer(m[3]), monthOf(m[1]), m[2], m[0]
	}
	return 0, 0, "", ""
}

// readClock reads a time of day from the start of text, if there is one.
func readClock(text string) (written, rest string, ok bool) {
	m := clock.FindStringSubmatch(text)
	if m == nil {
		return "", text, true
	}
	hour, minute, second := integer(m[2]), integer(m[3]), integer(m[4])
	if half := strings.ToLower(m[1] + m[5]); half != "" && hour <= 12 {
		if hour %= 12; half == "午後" || half[0] == 'p' {
			hour += 12
		}
	}
	at := time.Date(2000, 1, 1, hour, minute, second, 0, time.UTC)
	written = at.Format("T15:04:05")
	switch zone := strings.ToUpper(m[8]); {
	case m[6] != "":
		written += m[6][:1] + time.Date(2000, 1, 1, integer(m[6][1:]), integer(m[7]), 0, 0, time.UTC).Format("15:04")
	case zone == "JST":
		written += "+09:00"
	case zone != "":
		written += "Z"
	}
	return written, text[len(m[0]):], hour < 24 && minute < 60 && second < 60
}
