package sitemap

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func expectPages(t *testing.T, body string, locations ...string) {
	t.Helper()
	got, err := Parse([]byte(body))
	same := func(entry Entry, location string) bool { return entry == Entry{Location: location} }
	if err != nil || !slices.EqualFunc(got, locations, same) {
		t.Errorf("Parse(%q) = %v, %v", body, got, err)
	}
}

func TestFaultsAndExtensionsSpoilNothing(t *testing.T) {
	for _, extra := range []string{
		"\x00\x01\x0b\uffff", "&#1;&#x0;&#xD800;&#99999999999;", "\xff\xe9", "a & b &nbsp; &#", "1 < 2", "</p>",
		"<image:loc>i</image:loc>", "<video:loc>v</video:loc><video:lastmod>1</video:lastmod>",
		"<image:image><loc>i</loc></image:image>", "<video:video><video:title>a<br>b</video:title></video:video>",
		`<xhtml:link href="x"/>`, `<xhtml:link href="x">`, `<xhtml:link href="x"> </xhtml:link>`,
	} {
		body := `<urlset xmlns="s" xmlns:image="i"><url>` + extra + "<loc>http://a.test/1</loc>" + extra +
			"</url><url><loc>http://a.test/2</loc></url></urlset>"
		expectPages(t, body, "http://a.test/1", "http://a.test/2")
		for end := range len(body) {
			if entries, err := Parse([]byte(body[:end])); err == nil {
				t.Fatalf("%q is cut short, but gives %v", body[:end], entries)
			}
		}
	}
}

func TestLocations(t *testing.T) {
	one := func(location string) string { return "<urlset><url><loc>" + location + "</loc></url></urlset>" }
	declare := func(encoding string) string { return `<?xml version="1.0" encoding="` + encoding + `"?>` }
	for body, want := range map[string]string{
		one("/a\x01b&#2;&#x41;"):             "/abA",
		one("/caf\xe9"):                      "/caf%E9",
		declare("ISO-8859-1") + one("/\xe9"): "/é",
		declare("UTF-16") + one("/é"):        "/é",
		utf16(declare("UTF-16") + one("/é")): "/é",
		`<s:urlset xmlns:s="s"><s:url><s:loc>/a</s:loc><i:loc>i</i:loc></s:url></s:urlset>`: "/a",
	} {
		expectPages(t, body, want)
	}
}

func TestListsAsSaved(t *testing.T) {
	const list = "http://a.test/É\nhttps://a.test/2'\n"
	for _, body := range []string{
		list, "\ufeff" + list, utf16(list), "url\n" + list,
		strings.ReplaceAll(list, "\n", "\r\n"),
		strings.ReplaceAll(list, "\n", "\r"),
		strings.ReplaceAll(list, "\n", " \n\n\t\n"),
		strings.ReplaceAll(list, "http", "HTTP"),
		"'http://a.test/É'\n\"https://a.test/2'\"",
	} {
		expectPages(t, body, "http://a.test/É", "https://a.test/2'")
	}
}
