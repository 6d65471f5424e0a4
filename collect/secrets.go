package collect

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"thresh/collect/fetch"
	"thresh/collect/urls"
	"thresh/pipeline/secret"
)

// A key in a start URL must stay out of every file, yet reach the site, also
// through links that repeat it. So URLs carry a stand-in for it everywhere but on the wire.
func standIn(index int) string { return fmt.Sprintf("REDACTED_%d_", index) }

func (p *Plan) maskStart(address string) string {
	for _, key := range p.config.File().Secrets {
		if len(key) >= secret.ShortestInData && strings.Contains(address, key) && !slices.Contains(p.urlSecrets, key) {
			p.urlSecrets = append(p.urlSecrets, key)
		}
	}
	return string(p.maskURLs([]byte(address)))
}

func (p *Plan) maskURLs(text []byte) []byte {
	for i, secret := range p.urlSecrets {
		text = bytes.ReplaceAll(text, []byte(secret), []byte(standIn(i)))
	}
	return text
}

// unmasked returns an address as it is sent. Only the job's own hosts get the secrets.
func (p *Plan) unmasked(address string) string {
	if p.urlSecrets == nil || !p.identity.Scope.Owns(address) {
		return address
	}
	for i, secret := range p.urlSecrets {
		address = strings.ReplaceAll(address, standIn(i), secret)
	}
	address, _ = urls.Normalise(address)
	return address
}

// mask takes the secrets out of a page before anything is extracted from it or kept.
func (p *Plan) mask(page *fetch.Page) {
	page.URL = string(p.maskURLs([]byte(page.URL)))
	for i, view := range page.Views {
		page.Views[i] = p.maskData(view)
	}
	for i, exchange := range page.XHR {
		page.XHR[i].URL = p.secrets.Message(exchange.URL)
		page.XHR[i].Body = p.maskData(exchange.Body)
	}
}

func (p *Plan) maskData(data []byte) []byte {
	masked, places := p.secrets.Data(p.maskURLs(data))
	p.masked.Add(int64(places))
	return masked
}
