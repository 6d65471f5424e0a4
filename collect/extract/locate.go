package extract

import (
	"strconv"
	"strings"
	"sync"

	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xpath"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/unicode/norm"

	"thresh/collect/dom"
	"thresh/pipeline/jsonl"
)

// match is an element or a JSON value. Plain text, such as an attribute, is a JSON string.
type match struct {
	node  *html.Node
	value gjson.Result
}

func textMatch(text string) match { return match{value: gjson.Result{Type: gjson.String, Str: text}} }

// visitor returns false to end the search.
type visitor func(match) bool

// locate visits what a locator finds within scope, in order. With attr, those
// attributes are read first. With spread, a JSON list counts as its elements.
func (p *Page) locate(l *Locator, scope match, attrs []string, spread bool, visit visitor) {
	found := visit
	if l.findsJSON() {
		found = func(m match) bool {
			value := jsonAt(m, string(l.JSON))
			if spread && value.IsArray() {
				more := true
				value.ForEach(func(_, element gjson.Result) bool { more = visit(match{value: element}); return more })
				return more
			}
			return value.Type == gjson.Null || visit(match{value: value})
		}
	}
	if attrs != nil {
		withAttr := found
		found = func(m match) bool { return withAttr(p.attribute(m, attrs)) }
	}
	switch {
	case l.XHR != "":
		for _, exchange := range p.source.XHR {
			if strings.Contains(exchange.URL, l.XHR) && !found(textMatch(string(exchange.Body))) {
				return
			}
		}
	case !l.findsNodes():
		found(scope)
	case scope.node == nil:
	case l.xpath != nil:
		p.runXPath(l.xpath, scope.node, found)
	default:
		descend(scope.node, func(n *html.Node) bool {
			if l.css != nil {
				return !l.css.Match(n) || found(match{node: n})
			}
			cell := cellBeside(n, l.Label)
			return cell == nil || found(match{node: cell})
		})
	}
}

// descend visits the elements within root, in order, until visit returns false.
func descend(root *html.Node, visit func(*html.Node) bool) {
	for n := root.FirstChild; n != nil; {
		if n.Type == html.ElementNode && !visit(n) {
			return
		}
		if n.FirstChild != nil && n.DataAtom != atom.Template {
			n = n.FirstChild
			continue
		}
		for n.NextSibling == nil {
			if n = n.Parent; n == root {
				return
			}
		}
		n = n.NextSibling
	}
}

func labelKey(text string) string {
	return strings.ToLower(strings.TrimRight(strings.ReplaceAll(norm.NFKC.String(text), " ", ""), ":"))
}

func nextElement(n *html.Node) *html.Node {
	for next := n.NextSibling; next != nil; next = next.NextSibling {
		if next.Type == html.ElementNode {
			return next
		}
	}
	return nil
}

// cellBeside returns the cell that n heads, if n is a heading cell with one of the labels.
func cellBeside(n *html.Node, labels []string) *html.Node {
	if n.DataAtom != atom.Th && n.DataAtom != atom.Dt && n.DataAtom != atom.Td {
		return nil
	}
	const longestLabel = 200
	text := labelKey(dom.TextUpTo(n, longestLabel))
	for _, label := range labels {
		if text != label {
			continue
		}
		cell := nextElement(n)
		for n.DataAtom == atom.Dt && cell != nil && cell.DataAtom == atom.Dt { // terms may share a definition
			cell = nextElement(cell)
		}
		if cell != nil && (cell.DataAtom == atom.Td || cell.DataAtom == atom.Dd) {
			return cell
		}
	}
	return nil
}

// attribute returns the first of an element's attributes that has a value.
func (p *Page) attribute(m match, names []string) match {
	for i := 0; m.node != nil && i < len(names); i++ {
		text, _ := dom.Attr(m.node, names[i])
		if text = strings.TrimSpace(text); text == "" || i < len(names)-1 && strings.HasPrefix(text, "data:") {
			continue // a placeholder for a lazy image
		}
		if holdsURL(names[i]) {
			if absolute, ok := p.links().Resolve(text); ok {
				text = absolute
			}
		}
		return textMatch(text)
	}
	return match{}
}

// jsonAt returns the value at path within a JSON value, or within the JSON that an element or a text holds.
func jsonAt(m match, path string) gjson.Result {
	root := m.value
	if m.node != nil {
		var text strings.Builder
		for n := range m.node.Descendants() {
			if n.Type == html.TextNode {
				text.WriteString(n.Data)
			}
		}
		root = embeddedJSON(text.String())
	} else if root.Type == gjson.String && path != "@this" {
		root = embeddedJSON(root.Str)
	}
	if path == "" {
		return root
	}
	value := root.Get(path)
	if value.Exists() {
		return value
	}
	// JSON-LD wraps its objects in a list, or in @graph, as it pleases.
	for _, list := range []gjson.Result{root, root.Get(`\@graph`)} {
		if !value.Exists() && list.IsArray() && list.Get(`0.\@type`).Exists() {
			list.ForEach(func(_, object gjson.Result) bool { value = object.Get(path); return !value.Exists() })
		}
	}
	return value
}

// Sites leave line breaks within strings, which JSON forbids.
var oneLine = strings.NewReplacer("\n", " ", "\r", " ", "\t", " ")

// embeddedJSON finds the value in text such as `window.state = {...};`.
func embeddedJSON(text string) gjson.Result {
	const mostTries = 4
	for range mostTries {
		start := strings.IndexAny(text, "{[")
		if start < 0 {
			break
		}
		decoder := jsontext.NewDecoder(strings.NewReader(oneLine.Replace(text[start:])), jsonl.Lenient)
		if value, err := decoder.ReadValue(); err == nil {
			return jsonl.View(value.Clone())
		}
		// What is broken inside must not be taken for the whole.
		next := strings.IndexByte(text[start:], ';')
		if next < 0 {
			break
		}
		text = text[start+next:]
	}
	return gjson.Result{}
}

// xpathQuery pools its compiled forms, which hold state while they run.
type xpathQuery struct{ pool sync.Pool }

func compileXPath(text string) (*xpathQuery, error) {
	_, err := xpath.Compile(text)
	return &xpathQuery{sync.Pool{New: func() any { return xpath.MustCompile(text) }}}, err
}

func (p *Page) runXPath(q *xpathQuery, scope *html.Node, visit visitor) {
	expression := q.pool.Get().(*xpath.Expr)
	defer q.pool.Put(expression)
	switch result := expression.Evaluate(htmlquery.CreateXPathNavigator(scope)).(type) {
	case *xpath.NodeIterator:
		for more := true; more && result.MoveNext(); {
			if current := result.Current().(*htmlquery.NodeNavigator); current.NodeType() == xpath.AttributeNode {
				more = visit(p.attribute(match{node: current.Current()}, []string{current.LocalName()}))
			} else {
				more = visit(match{node: current.Current()})
			}
		}
	case string:
		visit(textMatch(dom.Fold(result)))
	case float64:
		visit(match{value: gjson.Parse(strconv.FormatFloat(result, 'f', -1, 64))})
	case bool:
		visit(match{value: gjson.Parse(strconv.FormatBool(result))})
	}
}

func holdsURL(attribute string) bool {
	return strings.HasSuffix(attribute, "href") || strings.HasSuffix(attribute, "src") ||
		attribute == "poster" || attribute == "action"
}
