package fetch

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const cookieLines = "# Netscape HTTP Cookie File\n" +
	".a.test\tTRUE\t/\tFALSE\t0\tid\t12345678901234567890\n" +
	"#HttpOnly_b.test\tFALSE\t/x\tTRUE\t1900000000\tnote\t\"é  b\"\n" +
	"b.test\tFALSE\t/\tFALSE\t0\tempty\t\n"

const cookieJSON = `[{"name": "id", "value": 12345678901234567890, "domain": "a.test", "hostOnly": false, "path": null},
{"Name": "note", "Value": "\"é  b\"", "Domain": "B.test:8443", "path": "/x", "secure": 1, "httpOnly": "true"},
{"name": "empty", "value": null, "domain": "b.test", "hostOnly": null, "secure": null, "expires": -1}]`

func TestCookieFilesAsSaved(t *testing.T) {
	want := []Cookie{
		{Name: "id", Value: "12345678901234567890", Domain: ".a.test", Path: "/"},
		{Name: "note", Value: `"é  b"`, Domain: "b.test", Path: "/x", Secure: true, HTTPOnly: true},
		{Name: "empty", Domain: "b.test", Path: "/"},
	}
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	for name, file := range map[string]string{
		"clean":          cookieLines,
		"BOM":            "\ufeff" + cookieLines,
		"UTF-16":         utf16(unicode.LittleEndian, cookieLines),
		"CRLF":           strings.ReplaceAll(cookieLines, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(cookieLines, "\n", "\r"),
		"blank rows":     strings.ReplaceAll(cookieLines, "\n", "\n\n \t\t\n"),
		"spaces":         strings.ReplaceAll(cookieLines, "\t", "    "),
		"some spaces":    strings.Replace(cookieLines, "\t", " ", 2),
		"trailing tabs":  strings.ReplaceAll(cookieLines, "\n", "\t\t\n"),
		"no expiry":      strings.ReplaceAll(cookieLines, "\t0\t", "\t\t"),
		"port, capitals": strings.ReplaceAll(cookieLines, ".test", ".TEST:8080"),
		"JSON":           cookieJSON,
		"JSON in UTF-16": utf16(unicode.BigEndian, "\r\n"+cookieJSON),
		"Playwright":     `{"origins": [], "cookies": ` + cookieJSON + "}",
	} {
		got, skipped, err := ParseCookies([]byte(file))
		if err != nil || skipped != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %q, %v", name, got, skipped, err)
		}
	}
}

func TestCookieDomains(t *testing.T) {
	for written, want := range map[string]string{
		"localhost:8080": "localhost", "127.0.0.1": "127.0.0.1", "::1": "[::1]", "[::1]:80": "[::1]",
		"Bücher.test": ".xn--bcher-kva.test", "a.github.io": ".a.github.io",
	} {
		got, _, err := ParseCookies([]byte(written + "\tTRUE\t/\tFALSE\t0\ta\tb"))
		if err != nil || got[0].Domain != want {
			t.Errorf("%s: got %v, %v", written, got, err)
		}
	}
}

func TestUnusableCookiesAreSkipped(t *testing.T) {
	for line, want := range map[string]string{
		"id=SECRET":                                             "line 5: it does not have the 7 columns",
		"a.test TRUE / FALSE id SECRET":                         "7 columns",
		".com TRUE / FALSE 0 SECRET":                            "line 5: its domain is a public suffix",
		". TRUE / FALSE 0 id SECRET":                            "line 5 (id): it has no domain",
		"a.test/x TRUE / FALSE 0 id SECRET":                     "not a host name",
		"github.io TRUE / FALSE 0 id SECRET":                    "public suffix",
		"a.test TRUE x FALSE 0 id SECRET":                       "path is not valid",
		"a.test TRUE / FALSE 0 id SECRET;":                      "semicolon",
		"a.test TRUE / FALSE 0 id SECRET\x01":                   "control character",
		"a.test TRUE / FALSE 0 id SECRET\xe9":                   "not in UTF-8",
		"a.test TRUE / FALSE 0 id=SECRET x":                     "name holds =",
		"a.test TRUE / FALSE 0 __secure-id SECRET":              "requires Secure",
		"a.test TRUE / TRUE 0 __Host-id SECRET":                 "one host",
		"a.test FALSE /x TRUE 0 __Host-id SECRET":               "one host",
		"a.test FALSE / TRUE 0 __Http-id SECRET":                "requires HttpOnly",
		"a.test\tFALSE\t/\tTRUE\t0\t\t__Host-SECRET":            "no name",
		"a.test\tFALSE\t/\tTRUE\t0\t\tid=SECRET":                "no name",
		"a.test TRUE / FALSE 0 id " + strings.Repeat("x", 4095): "over 4096",
	} {
		got, skipped, err := ParseCookies([]byte(cookieLines + line))
		said := strings.Join(skipped, "\n")
		if err != nil || len(got) != 3 || !strings.Contains(said, want) || strings.Contains(said, "SECRET") {
			t.Errorf("%.60q: got %d cookies, %q, %v", line, len(got), skipped, err)
		}
	}
}

func TestFileWithoutCookiesNamesTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"": "no cookies", "# comment": "no cookies", "[]": "no cookies", cookieJSON[:50]: "cut short",
		`{"id": "x"}`: "neither a list", "[null]": "not a JSON object", "id=x": "7 columns",
		`[{"name": "id", "value": "x"}]`: "cookie 1 (id): it has no domain",
	} {
		if _, _, err := ParseCookies([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", file, err)
		}
	}
}

func TestIsFor(t *testing.T) {
	for _, c := range []struct {
		domain, host string
		want         bool
	}{
		{".a.co.uk", "www.a.co.uk:8443", true},
		{"login.a.test", "*.A.test", true},
		{"localhost", "localhost:80", true},
		{"127.0.0.1", "127.0.0.1:8080", true},
		{"[::1]", "[::1]:8080", true},
		{".a.co.uk", "b.co.uk", false},
		{"a.github.io", "b.github.io", false},
		{"127.0.0.1", "127.1.0.1", false},
		{"", "", false},
	} {
		if got := (Cookie{Domain: c.domain}).IsFor(c.host); got != c.want {
			t.Errorf("%s for %s: got %v", c.domain, c.host, got)
		}
	}
}

func TestParseSetCookie(t *testing.T) {
	got, ok := ParseSetCookie(`a[b] = "c d" ; Domain=A.test; path=/x; SECURE; HttpOnly`)
	want := Cookie{Name: "a[b]", Value: `"c d"`, Domain: ".a.test", Path: "/x", Secure: true, HTTPOnly: true}
	if !ok || got != want {
		t.Errorf("got %v, %v", got, ok)
	}
}

func FuzzParseCookies(f *testing.F) {
	f.Add([]byte(cookieLines))
	f.Add([]byte(cookieJSON))
	f.Fuzz(func(t *testing.T, file []byte) {
		cookies, _, err := ParseCookies(file)
		if (err == nil) == (len(cookies) == 0) {
			t.Errorf("got %v, %v", cookies, err)
		}
		for _, cookie := range cookies {
			if cookie.Domain == "" || cookie.checkPair() != nil {
				t.Errorf("got %+v", cookie)
			}
			newJar().add(cookie)
		}
	})
}

func FuzzParseSetCookie(f *testing.F) {
	f.Add(`a="b c"; Domain=a.test; Max-Age=1`)
	f.Fuzz(func(t *testing.T, line string) {
		if cookie, ok := ParseSetCookie(line); ok && strings.ContainsAny(cookie.Name+cookie.Value, ";\r\n") {
			t.Errorf("got %+v", cookie)
		}
	})
}
