// Package dom parses HTML and reads it as a person would see it.
package dom

import "golang.org/x/net/html"

// Parser parses pages one after another, reusing its memory: a tree is good
// only until the next Parse. The zero value is ready to use.
type Parser struct {
	nodes      []html.Node
	attributes []html.Attribute
}

// Parse returns the tree that html.Parse builds for source.
//
// That function is most of a crawl's CPU time, so pages whose body needs none
// of HTML's error recovery take a shortcut (builder.go) that builds the same
// tree, as the differential tests show. Any other page goes to html.Parse.
func (p *Parser) Parse(source string) (*html.Node, error) {
	if root := p.parsePlain(source); root != nil {
		return root, nil
	}
	return Parse(source)
}

// grow makes room for n more in a slab whose elements must not move.
func grow[T any](slab []T, n int) []T {
	const smallest, largest = 1 << 10, 1 << 15
	if len(slab)+n <= cap(slab) {
		return slab
	}
	return make([]T, 0, max(n, min(2*cap(slab), largest), smallest))
}

func (p *Parser) newNode(kind html.NodeType, data string) *html.Node {
	p.nodes = append(grow(p.nodes, 1), html.Node{Type: kind, Data: data})
	return &p.nodes[len(p.nodes)-1]
}

func (p *Parser) keep(attributes []html.Attribute) []html.Attribute {
	if len(attributes) == 0 {
		return nil
	}
	p.attributes = append(grow(p.attributes, len(attributes)), attributes...)
	end := len(p.attributes)
	return p.attributes[end-len(attributes) : end : end]
}
