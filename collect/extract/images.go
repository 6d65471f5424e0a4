package extract

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"thresh/collect/dom"
)

// The attributes in which an image's address waits for a script.
var (
	lazySources = []string{
		"data-src", "data-original", "data-lazy-src", "data-lazy", "data-lazyload", "data-original-src",
		"data-actualsrc", "data-echo", "data-cfsrc",
	}
	lazySets = []string{"data-srcset", "data-lazy-srcset", "data-original-set"}
)

var (
	notAnAddress    = regexp.MustCompile(`(?i)^(data:|about:|blob:|javascript:|#|$)`)
	placeholderName = regexp.MustCompile(`(?i)(^|[/_.-])` +
		`(blank|spacer|pixel|1x1|1px|transparent|clear|empty|gr[ae]y|dummy|lazy(load)?|load(ing|er)|spinner|` +
		`placeholder)([_.-][^/?]*)?\.(gif|png|svg|jpe?g|webp)($|\?)`)
	imageName = regexp.MustCompile(`(?i)\.(png|svg|jpe?g|webp|avif)($|\?)`)
)

func trimmedAttr(n *html.Node, name string) string {
	text, _ := dom.Attr(n, name)
	return strings.TrimSpace(text)
}

func setAttr(n *html.Node, name, text string) {
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
	n.Attr = append(n.Attr, html.Attribute{Key: name, Val: text})
}

// imageAddress returns the address of what an <img> shows once it has loaded, or "".
func imageAddress(img *html.Node) string {
	candidates := append(addressesOn(img), addressesBefore(img)...)
	if at := slices.IndexFunc(candidates, func(address string) bool { return !isPlaceholder(address) }); at >= 0 {
		return candidates[at]
	}
	// A real picture may have such a name, but hardly a GIF.
	candidates = slices.DeleteFunc(candidates, func(address string) bool { return !imageName.MatchString(address) })
	return cmp.Or(candidates...)
}

// addressesBefore lists those of the <source> elements that an image in a <picture> has.
func addressesBefore(img *html.Node) (addresses []string) {
	if img.Parent == nil || img.Parent.DataAtom != atom.Picture {
		return nil
	}
	first := img
	for first.PrevSibling != nil && first.PrevSibling.DataAtom != atom.Img {
		first = first.PrevSibling
	}
	for n := first; n != img; n = n.NextSibling {
		if n.DataAtom == atom.Source {
			addresses = append(addresses, addressesOn(n)...)
		}
	}
	return addresses
}

func isPlaceholder(address string) bool { return address == "" || placeholderName.MatchString(address) }

// addressesOn lists an element's addresses, the likeliest first: beside a lazy one, src is a stand-in.
func addressesOn(n *html.Node) (addresses []string) {
	add := func(address string) {
		if address != "" && !notAnAddress.MatchString(address) {
			addresses = append(addresses, address)
		}
	}
	for _, name := range lazySources {
		// Some of these are also used as flags.
		if address := trimmedAttr(n, name); strings.ContainsAny(address, "./") {
			add(address)
		}
	}
	for _, name := range lazySets {
		add(largestIn(trimmedAttr(n, name)))
	}
	add(trimmedAttr(n, "src"))
	add(largestIn(trimmedAttr(n, "srcset")))
	return addresses
}

// largestIn returns the address of the largest image in a srcset. An address may hold commas.
func largestIn(srcset string) (largest string) {
	const spaces = " \t\n\f\r"
	most := 0.0
	for {
		srcset = strings.TrimLeft(srcset, spaces+",")
		if srcset == "" {
			return largest
		}
		end := strings.IndexAny(srcset, spaces)
		if end < 0 {
			end = len(srcset)
		}
		address, descriptor := srcset[:end], ""
		srcset = srcset[end:]
		if !strings.HasSuffix(address, ",") {
			descriptor, srcset, _ = strings.Cut(srcset, ",")
		}
		size, err := strconv.ParseFloat(strings.Trim(descriptor, spaces+"wx"), 64)
		if err != nil {
			size = 1
		}
		if size > most && !notAnAddress.MatchString(address) {
			largest, most = strings.TrimRight(address, ","), size
		}
	}
}

func holdsFallbackImage(n *html.Node) bool {
	return n.DataAtom == atom.Noscript && n.FirstChild != nil && strings.Contains(n.FirstChild.Data, "img")
}

// withFallbackImages returns n, or a copy in which the images that <noscript> holds are in the open.
func withFallbackImages(n *html.Node) *html.Node {
	found := false
	descend(n, func(element *html.Node) bool {
		found = holdsFallbackImage(element)
		return !found
	})
	if !found {
		return n
	}
	n = dom.Clone(n, func(child *html.Node) bool { return holdsFallbackImage(child) || !dom.Hidden(child) })
	for _, element := range slices.Collect(n.Descendants()) {
		if holdsFallbackImage(element) {
			openFallback(element)
		}
	}
	return n
}

func openFallback(noscript *html.Node) {
	lazy := cmp.Or(
		imageBeside(noscript, func(n *html.Node) *html.Node { return n.PrevSibling }),
		imageBeside(noscript, func(n *html.Node) *html.Node { return n.NextSibling }),
	)
	for _, img := range imagesIn(noscript.FirstChild.Data) {
		address, alt := imageAddress(img), trimmedAttr(img, "alt")
		switch {
		case address == "" || isTracker(img):
		case lazy != nil && isPlaceholder(imageAddress(lazy)):
			lazy.Attr = img.Attr
		case lazy != nil && (imageAddress(lazy) == address || standsFor(lazy, alt)):
		case alt != "" || imageName.MatchString(address):
			noscript.Parent.InsertBefore(img, noscript)
		}
		lazy = nil
	}
}

// standsFor reports whether an image beside a fallback is the same one, although in another size.
func standsFor(img *html.Node, alt string) bool {
	own := trimmedAttr(img, "alt")
	return own == alt && (alt != "" || imageAddress(img) != trimmedAttr(img, "src"))
}

// imageBeside returns the image that comes next in one direction, also if it is the last thing in a wrapper.
func imageBeside(n *html.Node, step func(*html.Node) *html.Node) *html.Node {
	skipBlank := func(n *html.Node, step func(*html.Node) *html.Node) *html.Node {
		for n != nil && n.Type == html.TextNode && strings.TrimSpace(n.Data) == "" {
			n = step(n)
		}
		return n
	}
	n = skipBlank(step(n), step)
	for n != nil && n.DataAtom != atom.Img {
		n = skipBlank(n.LastChild, func(n *html.Node) *html.Node { return n.PrevSibling })
	}
	return n
}

// imagesIn reads the content of a <noscript>, which the parser leaves as text.
func imagesIn(markup string) (images []*html.Node) {
	if !strings.Contains(markup, "<") {
		markup = html.UnescapeString(markup) // as a browser writes out a copy of the page
	}
	tokenizer := html.NewTokenizer(strings.NewReader(markup))
	for tokenizer.Next() != html.ErrorToken {
		if token := tokenizer.Token(); token.DataAtom == atom.Img && token.Type != html.EndTagToken {
			img := &html.Node{Type: html.ElementNode, DataAtom: atom.Img, Data: "img", Attr: token.Attr}
			images = append(images, img)
		}
	}
	return images
}

func isTracker(img *html.Node) bool {
	width := trimmedAttr(img, "width")
	return width == "0" || width == "1" || dom.Hidden(img)
}
