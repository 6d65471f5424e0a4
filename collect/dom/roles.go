package dom

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// role is what the HTML standard's tree construction makes of an element.
type role uint16

const (
	// closesP elements end an open paragraph.
	closesP role = 1 << iota
	// special elements stop the search for an open list item, and their end tags close what is inside.
	special
	// sticky elements are reopened or remembered if they are closed by anything but their own end tag.
	sticky
	// boundary elements hide what is outside them from what is inside.
	boundary
	void
	rawText
	heading
	// tablePart elements have a fixed place in a table, and grid ones can hold nothing but such parts.
	tablePart
	grid
	// island elements have rules of their own, and are parsed by the library.
	island
	// rare elements have rules that the shortcut does not know.
	rare
)

var roles = func() map[atom.Atom]role {
	table := map[atom.Atom]role{}
	for r, names := range map[role]string{
		closesP | special: `address article aside blockquote center details dir div dl fieldset figcaption figure
			footer header hgroup main menu nav ol p section summary ul pre li dd dt`,
		closesP | special | heading:                     "h1 h2 h3 h4 h5 h6",
		closesP | special | sticky:                      "form",
		closesP | special | void:                        "hr",
		closesP | special | boundary | grid | tablePart: "table",
		special | boundary:                              "button",
		special | boundary | tablePart:                  "td th caption",
		special | tablePart | grid:                      "tbody thead tfoot tr colgroup",
		special | tablePart | void:                      "col",

		sticky:  "a b big code em font i s small strike strong tt u",
		void:    "area br embed img input wbr param source track base link meta",
		rawText: "script style title textarea iframe noscript",
		island:  "svg select",
		rare: `html head body frameset frame template math plaintext xmp noembed noframes image isindex nobr
			applet marquee object rb rt rp rtc keygen listing option optgroup basefont bgsound dialog search
			selectedcontent`,
	} {
		for name := range strings.FieldsSeq(names) {
			if known := atom.Lookup([]byte(name)); known != 0 {
				table[known] = r
			}
		}
	}
	return table
}()
