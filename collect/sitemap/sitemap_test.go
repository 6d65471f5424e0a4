package sitemap

import (
	"bytes"
	"compress/gzip"
	"slices"
	"testing"
)

func zipped(text []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write(text)
	_ = w.Close()
	return out.Bytes()
}

const pages = "\ufeff\n" + `<?xml version="1.0" encoding="ISO-8859-1"?>` +
	`<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="i">
<url><loc> http://a.test/?a=1&b=2&amp;c=3 </loc><lastmod>2024-03-05</lastmod>` +
	`<image:image><image:loc>http://a.test/i.png</image:loc></image:image></url>
<url><loc><![CDATA[http://a.test/two]]></loc></url></urlset>`

func TestParse(t *testing.T) {
	both := []Entry{{"http://a.test/?a=1&b=2&c=3", "2024-03-05", false}, {Location: "http://a.test/two"}}
	child := []Entry{{Location: "http://a.test/s.xml", IsSitemap: true}}
	for body, want := range map[string][]Entry{
		pages:                         both,
		string(zipped([]byte(pages))): both,
		"http://a.test/two\r\n":       both[1:],
		"<sitemapindex><sitemap><loc>http://a.test/s.xml</loc></sitemap></sitemapindex>": child,
		"User-agent: *\nSitemap: http://a.test/s.xml":                                    child,
	} {
		if got, err := Parse([]byte(body)); err != nil || !slices.Equal(got, want) {
			t.Errorf("Parse(%.60q) = %v, %v; want %v", body, got, err, want)
		}
	}
}

func TestWhatIsNotAWholeSitemapIsRefused(t *testing.T) {
	for name, body := range map[string][]byte{
		"a page": []byte("<html><body>Down for maintenance</body></html>"), "cut short": []byte(pages[:len(pages)-30]),
		"empty": nil, "a bomb": zipped(make([]byte, MaxSize+1)), "cut gzip": zipped([]byte(pages))[:40],
	} {
		if entries, err := Parse(body); err == nil {
			t.Errorf("%s: got %v", name, entries)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(pages))
	f.Fuzz(func(t *testing.T, body []byte) {
		if entries, err := Parse(body); err != nil && entries != nil {
			t.Errorf("entries came with the error %v", err)
		}
	})
}
