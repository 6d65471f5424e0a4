package fetch

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// cookieEntry is one line or JSON object of a cookies file.
type cookieEntry struct {
	place  string
	cookie Cookie
	err    error
}

// ParseCookies reads a cookies.txt as curl writes it, or the JSON that browser extensions and Playwright export.
// It skips the cookies that a browser would refuse, and says which and why, never showing a value.
// Expiry is left for the site to judge.
func ParseCookies(file []byte) (cookies []Cookie, skipped []string, err error) {
	entries, err := readCookieFile(file)
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		cookie, err := entry.cookie, entry.err
		if err == nil {
			cookie, err = cookie.settle()
		}
		if err != nil {
			skipped = append(skipped, fmt.Sprintf("%s: %v", entry.label(), err))
			continue
		}
		cookies = append(cookies, cookie)
	}
	switch {
	case len(entries) == 0:
		return nil, nil, errors.New("it holds no cookies")
	case len(cookies) == 0:
		return nil, skipped, fmt.Errorf("it holds no usable cookie; %s", skipped[0])
	}
	return cookies, skipped, nil
}

var plainName = regexp.MustCompile(`^[\w.-]{1,64}$`)

// label leaves out a name that could be a value in the wrong place.
func (e cookieEntry) label() string {
	if e.cookie.Value == "" || !plainName.MatchString(e.cookie.Name) {
		return e.place
	}
	return fmt.Sprintf("%s (%s)", e.place, e.cookie.Name)
}

func readCookieFile(file []byte) ([]cookieEntry, error) {
	file, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return nil, err
	}
	text := string(file)
	if startsJSON.MatchString(text) {
		return readCookieJSON(text)
	}
	return readCookieLines(text), nil
}

// startsJSON does not match a line for an IPv6 host, such as [::1].
var startsJSON = regexp.MustCompile(`^\s*(\{|\[\s*([{\]"]|null|$))`)

func readCookieJSON(text string) ([]cookieEntry, error) {
	if !gjson.Valid(text) {
		return nil, errors.New("its JSON is cut short or broken")
	}
	list := gjson.Parse(text)
	if list.IsObject() {
		list = member(list, "cookies")
	}
	if !list.IsArray() {
		return nil, errors.New(`its JSON is neither a list of cookies nor an object with one under "cookies"`)
	}
	var entries []cookieEntry
	for i, object := range list.Array() {
		cookie, err := readCookieObject(object)
		entries = append(entries, cookieEntry{fmt.Sprintf("cookie %d", i+1), cookie, err})
	}
	return entries, nil
}

func readCookieObject(object gjson.Result) (Cookie, error) {
	if !object.IsObject() {
		return Cookie{}, errors.New("it is not a JSON object")
	}
	cookie := Cookie{
		Name:     textOf(member(object, "name")),
		Value:    textOf(member(object, "value")),
		Domain:   strings.TrimSpace(textOf(member(object, "domain"))),
		Path:     textOf(member(object, "path")),
		Secure:   member(object, "secure").Bool(),
		HTTPOnly: member(object, "httpOnly").Bool(),
	}
	if hostOnly := member(object, "hostOnly"); hostOnly.Type != gjson.Null {
		cookie.Domain = scoped(cookie.Domain, !hostOnly.Bool())
	}
	return cookie, nil
}

// member ignores case, in which exporters differ.
func member(object gjson.Result, name string) gjson.Result {
	for key, value := range object.ForEach {
		if strings.EqualFold(key.Str, name) {
			return value
		}
	}
	return gjson.Result{}
}

// textOf keeps a number as it is written.
func textOf(value gjson.Result) string {
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.String()
}

func scoped(domain string, subdomains bool) string {
	domain = strings.TrimPrefix(domain, ".")
	if subdomains {
		return "." + domain
	}
	return domain
}

var (
	lineEnd = regexp.MustCompile(`\r*\n|\r`)
	// An editor may have made spaces of the tabs. Only tabs can mark an empty column.
	columnGaps = []*regexp.Regexp{regexp.MustCompile(` *\t *`), regexp.MustCompile(`[ \t\x{a0}]+`)}
)

func readCookieLines(text string) (entries []cookieEntry) {
	for i, line := range lineEnd.Split(text, -1) {
		line, httpOnly := strings.CutPrefix(strings.Trim(line, " \t"), "#HttpOnly_")
		if strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		cookie, err := readCookieLine(line)
		cookie.HTTPOnly = httpOnly
		entries = append(entries, cookieEntry{fmt.Sprintf("line %d", i+1), cookie, err})
	}
	return entries
}

func readCookieLine(line string) (Cookie, error) {
	const domain, subdomains, path, secure, expiry, name, value = 0, 1, 2, 3, 4, 5, 6
	for _, gap := range columnGaps {
		columns := append(gap.Split(line, value+1), "") // the value may be missing
		if len(columns) <= value || !isFlag(columns[subdomains]) || !isFlag(columns[secure]) {
			continue
		}
		if _, err := strconv.ParseFloat(columns[expiry], 64); err != nil && columns[expiry] != "" {
			continue
		}
		return Cookie{
			Name:   columns[name],
			Value:  columns[value],
			Domain: scoped(columns[domain], strings.EqualFold(columns[subdomains], "true")),
			Path:   columns[path],
			Secure: strings.EqualFold(columns[secure], "true"),
		}, nil
	}
	return Cookie{}, errors.New("it does not have the 7 columns of a cookies.txt")
}

func isFlag(column string) bool {
	return strings.EqualFold(column, "true") || strings.EqualFold(column, "false")
}
