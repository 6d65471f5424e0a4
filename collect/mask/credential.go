package mask

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"thresh/collect/fetch"
	"thresh/pipeline/secret"
	"thresh/pipeline/secret/spelling"
)

// shortestRun is the length from which an unbroken run of letters and digits is hardly a word or a model's name.
const shortestRun = 16

var (
	sessionName = regexp.MustCompile(
		`(?i)sess|sid($|[^e])|token|auth($|[^o]|ori[sz])|jwt|remember|[cx]srf|secret|logged_?in|api[-_]?key`)
	settingName = regexp.MustCompile(`(?i)(^|[^a-z])tz|zone|lang|locale|currency|country|region|theme|sort|` +
		`last|recent|viewed|history|search|query|product|sku|categor|pref`)

	jwt       = regexp.MustCompile(`eyJ[\w-]{4,}\.[\w-]{4,}\.`)
	uuid      = regexp.MustCompile(`(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	tokenRun  = regexp.MustCompile(`[\w+/-]{16,}`)
	pieces    = regexp.MustCompile(`[\pL\pM\pN]+`)
	plainWord = regexp.MustCompile(`^(` + secret.Word + `|\p{Ll}?(\p{Lu}\p{Ll}{3,})+)$`)
	// wellKnown is a URL, a path, an e-mail address or a date.
	wellKnown = regexp.MustCompile(
		`^(https?://|/[a-z]+[/?.][^A-Z]*$|[^@\s|:]+@[\w.-]+\.[A-Za-z]+$|\d{4}-\d\d-\d\d([T ][\d:.+ Z-]+)?$)`)
)

// IsCredential reports whether a cookie proves who is logged in, rather than holds something that pages rightly show.
func IsCredential(c fetch.Cookie) bool {
	value := spelling.Unescape(strings.Trim(c.Value, `"`))
	switch {
	case len(value) < shortestToken || isText(value):
		return false
	case sessionName.MatchString(c.Name):
		return true
	}
	return !settingName.MatchString(c.Name) && (c.HTTPOnly || isToken(value))
}

func isToken(value string) bool {
	return jwt.MatchString(value) || uuid.MatchString(value) ||
		slices.ContainsFunc(tokenRun.FindAllString(value, -1), func(run string) bool {
			return strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter)
		})
}

// isText reports whether a value is made of words and numbers. Among words, a few codes such as 256gb pass too.
func isText(value string) bool {
	const longestCode = 10
	if wellKnown.MatchString(value) {
		return true
	}
	words, codes := 0, 0
	for _, piece := range pieces.FindAllString(value, -1) {
		isASCII := len(piece) == utf8.RuneCountInString(piece)
		isWord := plainWord.MatchString(piece)
		switch {
		case !isASCII:
			words++
		case len(piece) >= shortestRun:
			return false
		case isWord && len(piece) > 2:
			words++
		case isWord || !strings.ContainsFunc(piece, unicode.IsLetter):
		case len(piece) > longestCode || piece != strings.ToLower(piece) && piece != strings.ToUpper(piece):
			return false
		default:
			codes++
		}
	}
	return codes == 0 || words >= codes && !uuid.MatchString(value) && (words > 1 || strings.ContainsAny(value, " -+"))
}
