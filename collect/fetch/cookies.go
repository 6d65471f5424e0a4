package fetch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Cookie is a cookie for one host or, if Domain starts with a dot, for its subdomains too.
type Cookie struct {
	Name     string `json:"name"`
	Value    string `json:"value"`
	Domain   string `json:"domain"`
	Path     string `json:"path"`
	Secure   bool   `json:"secure"`
	HTTPOnly bool   `json:"httpOnly"`
}

// ParseCookies reads a cookies.txt as curl writes it, or the JSON that browser
// extensions and Playwright export. Expiry is left for the site to judge.
func ParseCookies(text string) (cookies []Cookie, err error) {
	switch text = strings.TrimLeft(text, "\ufeff \r\n"); {
	case strings.HasPrefix(text, "["):
		err = json.Unmarshal([]byte(text), &cookies)
	case strings.HasPrefix(text, "{"):
		err = json.Unmarshal([]byte(text), &struct{ Cookies *[]Cookie }{&cookies})
	default:
		cookies, err = parseCookieLines(text)
	}
	incomplete := func(c Cookie) bool { return c.Domain == "" || c.Name == "" }
	if err == nil && (len(cookies) == 0 || slices.ContainsFunc(cookies, incomplete)) {
		err = errors.New("it must hold cookies, each with a name and a domain")
	}
	for i := range cookies {
		cookies[i].Path = cmp.Or(cookies[i].Path, "/")
	}
	return cookies, err
}

func parseCookieLines(text string) (cookies []Cookie, err error) {
	for number, line := range strings.Split(text, "\n") {
		line, httpOnly := strings.CutPrefix(strings.Trim(line, " \r"), "#HttpOnly_")
		if strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		columns := strings.Split(line, "\t")
		if len(columns) == 1 {
			columns = strings.Fields(line) // an editor has made spaces of the tabs
		}
		if len(columns) != 6 && len(columns) != 7 {
			return nil, fmt.Errorf("line %d does not have the 7 columns of a cookies.txt", number+1)
		}
		columns = append(columns, "")
		domain := strings.TrimPrefix(columns[0], ".")
		if strings.EqualFold(columns[1], "true") {
			domain = "." + domain
		}
		cookies = append(cookies, Cookie{
			Name:     columns[5],
			Value:    columns[6],
			Domain:   domain,
			Path:     columns[2],
			Secure:   strings.EqualFold(columns[3], "true"),
			HTTPOnly: httpOnly,
		})
	}
	return cookies, nil
}
