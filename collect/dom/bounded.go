package dom

import (
	"errors"
	"io"
	"reflect"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// MaxDepth is the deepest nesting of elements. It is the library's own limit.
const MaxDepth = 512

// mostCopies bounds the elements and attributes that error recovery copies, beyond what the page's length allows.
const mostCopies = 250_000

// The pages that cannot be parsed.
var (
	ErrTooDeep  = errors.New("the page's elements are nested over 512 deep")
	ErrUnclosed = errors.New("the page's unclosed or repeated tags take over 250,000 copies to repair")
)

// Parse is html.Parse, but it gives up on a page whose tree would be out of all proportion to it.
func Parse(source string) (*html.Node, error) {
	m := meter{rest: source}
	root, err := html.ParseWithOptions(&m, m.attach())
	if err != nil && !errors.Is(err, ErrUnclosed) {
		return nil, ErrTooDeep
	}
	return root, err
}

// meter feeds the library a tag at a time, and counts what it has copied in between.
//
// HTML reopens every unclosed <b> or <font> in each later paragraph. The library has no limit or hook
// for that, and to foresee it would take a second parser, so the meter reads the library's private
// state, and never writes it. TestCopiesAreBounded fails if an upgrade moves that state.
type meter struct {
	rest string
	// given is the length of the last piece.
	given  int
	copies int
	// formatting and open are the library's lists of elements, and tag is the atom of its last token.
	formatting, open, tag reflect.Value
	// seen has the addresses that were in formatting at the last look.
	seen []uintptr
}

func (m *meter) attach() html.ParseOption {
	option := reflect.MakeFunc(reflect.TypeFor[html.ParseOption](), func(args []reflect.Value) []reflect.Value {
		parser := args[0].Elem()
		m.formatting = parser.FieldByName("afe")
		m.open = parser.FieldByName("oe")
		m.tag = parser.FieldByName("tok").FieldByName("DataAtom")
		return nil
	})
	return option.Interface().(html.ParseOption)
}

func (m *meter) Read(p []byte) (int, error) {
	// An element or attribute that the page itself wrote took two bytes at least.
	m.copies += max(0, m.reopened()+m.merged()-m.given/2)
	if m.copies > mostCopies {
		return 0, ErrUnclosed
	}
	if m.rest == "" {
		return 0, io.EOF
	}
	piece := m.rest[:min(len(m.rest), len(p))]
	if end := strings.IndexByte(piece, '>'); end >= 0 {
		piece = piece[:end+1]
	}
	m.given = copy(p, piece)
	m.rest = m.rest[m.given:]
	return m.given, nil
}

// reopened counts the formatting elements that are new since the last look, and their attributes.
func (m *meter) reopened() (count int) {
	length := m.formatting.Len()
	kept := min(length, len(m.seen))
	for kept > 0 && m.seen[kept-1] != m.formatting.Index(kept-1).Pointer() {
		kept--
	}
	m.seen = m.seen[:kept]
	for i := kept; i < length; i++ {
		element := m.formatting.Index(i)
		m.seen = append(m.seen, element.Pointer())
		count += 1 + countAttributes(element)
	}
	return count
}

// merged counts the attributes that a further <html> or <body> had to be compared with.
func (m *meter) merged() (count int) {
	if tag := atom.Atom(m.tag.Uint()); tag != atom.Html && tag != atom.Body {
		return 0
	}
	for i := range min(2, m.open.Len()) {
		count += countAttributes(m.open.Index(i))
	}
	return count
}

var attrField, _ = reflect.TypeFor[html.Node]().FieldByName("Attr")

func countAttributes(node reflect.Value) int { return node.Elem().FieldByIndex(attrField.Index).Len() }
