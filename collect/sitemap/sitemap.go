// Package sitemap reads sitemaps in the forms that sites serve them.
package sitemap

import (
	"bytes"
	"compress/gzip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html/charset"

	"thresh/collect/robots"
	"thresh/collect/urls"
)

// MaxSize is the largest sitemap, after decompression. The protocol allows 50 MiB.
const MaxSize = 64 << 20

// Entry is a page, or another sitemap.
type Entry struct {
	Location string `xml:"loc"`
	// Modified is compared as text, so it may be in any form.
	Modified  string `xml:"lastmod"`
	IsSitemap bool   `xml:"-"`
}

// Parse reads a sitemap or an index, gzipped or not, as XML or as a plain list;
// or a robots.txt, for the sitemaps that it names. A part is never taken for the whole.
func Parse(body []byte) ([]Entry, error) {
	if bytes.HasPrefix(body, []byte{0x1f, 0x8b}) {
		reader, err := gzip.NewReader(bytes.NewReader(body))
		if err == nil {
			body, err = io.ReadAll(io.LimitReader(reader, MaxSize+1))
		}
		if err != nil {
			return nil, fmt.Errorf("the sitemap cannot be unpacked: %w", err)
		}
		if len(body) > MaxSize {
			return nil, errors.New("the sitemap unpacks to over the limit of 64 MiB")
		}
	}
	body = bytes.TrimLeft(body, "\ufeff \t\r\n")
	if bytes.HasPrefix(body, []byte{'<'}) {
		return parseXML(body)
	}
	var entries []Entry
	for line := range strings.Lines(string(body)) {
		if line = strings.TrimSpace(line); urls.IsHTTP(line) {
			entries = append(entries, Entry{Location: line})
		}
	}
	for _, location := range robots.Parse(string(body), "").Sitemaps {
		entries = append(entries, Entry{Location: location, IsSitemap: true})
	}
	if entries == nil {
		return nil, errors.New("this is not a sitemap, and names none")
	}
	return entries, nil
}

func parseXML(body []byte) ([]Entry, error) {
	var document struct {
		XMLName  xml.Name
		Pages    []Entry `xml:"url"`
		Sitemaps []Entry `xml:"sitemap"`
	}
	decoder := xml.NewDecoder(bytes.NewReader(body))
	decoder.Strict, decoder.CharsetReader = false, charset.NewReaderLabel // many have a bare & in their URLs
	err := decoder.Decode(&document)
	if root := document.XMLName.Local; root != "urlset" && root != "sitemapindex" {
		return nil, fmt.Errorf("this is not a sitemap: it begins with <%.40s>", root)
	}
	if err != nil {
		return nil, fmt.Errorf("the sitemap is cut short or broken: %w", err)
	}
	entries := append(document.Pages, document.Sitemaps...)
	for i := range entries {
		entries[i] = Entry{
			Location:  strings.TrimSpace(entries[i].Location),
			Modified:  strings.TrimSpace(entries[i].Modified),
			IsSitemap: i >= len(document.Pages),
		}
	}
	return entries, nil
}
