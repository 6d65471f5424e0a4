package extract

import (
	"errors"

	"golang.org/x/net/html"
)

// Extraction is paid for in steps, before it is done, so that a small page cannot take all of a night's time
// or memory. A step is about one byte read or written. The same page and job always take the same number.
const (
	baseSteps    = 32_000_000
	stepsPerByte = 16
	stepsPerNode = 8
)

var errTooMuchWork = errors.New("the page takes too much work to extract: " +
	"its matches lie within each other, or its rows repeat too much of it")

func (s Source) allowance() int64 {
	size := len(s.Text)
	for _, exchange := range s.XHR {
		size += len(exchange.Body)
	}
	return baseSteps + stepsPerByte*int64(size)
}

// fail makes Extract return the first error that it is given.
func (p *Page) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// spend reports whether extraction may go on. If these steps are too many, the page fails with cause.
func (p *Page) spend(steps int64, cause error) bool {
	if p.stepsLeft -= steps; p.stepsLeft < 0 {
		p.fail(cause)
	}
	return p.err == nil
}

// afford pays for going through a match once.
func (p *Page) afford(m match) bool {
	return p.err == nil && (m.node == nil || p.spend(stepsWithin(m.node), errTooMuchWork))
}

func stepsWithin(n *html.Node) int64 {
	steps := stepsPerNode + bytesOf(n)
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		steps += stepsWithin(child)
	}
	return steps
}

func bytesOf(n *html.Node) int64 {
	size := len(n.Data)
	for i := range n.Attr {
		size += len(n.Attr[i].Key) + len(n.Attr[i].Val)
	}
	return int64(size)
}
