package robots

import (
	"regexp"
	"slices"
	"strings"
)

var (
	productToken = regexp.MustCompile(`^[a-zA-Z_-]*`)
	compatible   = regexp.MustCompile(`(?i)\bcompatible[;,]\s*([^;)]+)`)
	comment      = regexp.MustCompile(`\([^)]*\)?`)

	browserNames = strings.Fields(`mozilla applewebkit khtml like gecko version mobile safari
		chrome chromium headlesschrome crios firefox fxios edge edg edga edgios msie trident
		opera opr presto vivaldi brave yabrowser samsungbrowser konqueror ubuntu`)
)

// productName returns the name that a product such as AcmeBot/1.0 begins with, in lower case.
func productName(product string) string { return strings.ToLower(productToken.FindString(product)) }

// crawlerNames returns what a User-Agent calls its crawler. One that is modelled
// on a browser's has that after "compatible;", or among the browser's products.
func crawlerNames(userAgent string) (names []string) {
	products := []string{userAgent}
	if productName(userAgent) == "mozilla" {
		products = strings.Fields(comment.ReplaceAllString(userAgent, " "))
		for _, match := range compatible.FindAllStringSubmatch(userAgent, -1) {
			products = append(products, match[1])
		}
	}
	for _, product := range products {
		if name := productName(product); name != "" && !slices.Contains(browserNames, name) {
			names = append(names, name)
		}
	}
	return names
}
