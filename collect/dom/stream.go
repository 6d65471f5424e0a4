package dom

import (
	"errors"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// ErrUnfinished is a streamed page that stops before its content.
var ErrUnfinished = errors.New("the page is streamed, and ends before the content that it was loading")

// React marks a boundary with comments, whose text is its state.
const (
	boundaryDone    = "$"
	boundaryPending = "$?"
	boundaryQueued  = "$~"
	boundaryGivenUp = "$!" // left for the browser to render
	boundaryEnd     = "/$"
)

var (
	segmentID = regexp.MustCompile(`S:[0-9a-f]+$`)
	slotID    = regexp.MustCompile(`^(.*)[BP](:[0-9a-f]+)$`)
	// $RC and $RR fill a boundary, $RS fills a hole in a segment, and $RX gives a boundary up.
	instruction = regexp.MustCompile(`\$R([CRSX])\(\s*["']([^"']+)["'](?:\s*,\s*["']([^"']*)["'])?`)
)

// stream is what a page has sent after its shell. A slot is the <template> that a segment replaces.
type stream struct {
	// segments holds those not yet used, by id.
	segments map[string]*html.Node
	// fills has the id of the segment for each slot that the page's instructions name, or "" if it is given up.
	fills map[string]string
	// claimed holds the values of fills.
	claimed map[string]bool
	// lastOpen is the segment that the page may have been cut off in, or nil.
	lastOpen *html.Node
}

// CompleteStream does what the scripts of a streamed React page would: it puts each
// hidden segment in the place of its fallback. No fallback stays, filled or not.
func CompleteStream(root *html.Node, source string) error {
	if !strings.Contains(source, "<!--$") {
		return nil
	}
	s := stream{segments: map[string]*html.Node{}, fills: map[string]string{}, claimed: map[string]bool{}}
	for n := range root.Descendants() {
		s.note(n)
	}
	for _, end := range []string{"</div>", "</table>", "</svg>", "</body>", "</html>"} {
		if strings.HasSuffix(strings.TrimSpace(source), end) {
			s.lastOpen = nil
		}
	}
	err := s.complete(root, 0, true)
	// What is left was for a boundary within a fallback, which has gone.
	for id, segment := range s.segments {
		if s.claimed[id] && segment.Parent != nil {
			segment.Parent.RemoveChild(segment)
		}
	}
	return err
}

func idOf(n *html.Node) string {
	id, _ := Attr(n, "id")
	return id
}

func (s *stream) note(n *html.Node) {
	switch id := idOf(n); {
	case strings.Contains(id, "S:") && segmentID.MatchString(id):
		s.segments[id] = n
		s.lastOpen = n
	case n.DataAtom == atom.Script && n.FirstChild != nil:
		s.lastOpen = nil
		s.noteScript(n.FirstChild.Data)
	case n.DataAtom == atom.Template:
		// Where scripts may not be inline, the instructions are attributes.
		segment, _ := Attr(n, "data-sid")
		for _, name := range []string{"data-bid", "data-pid"} {
			if slot, has := Attr(n, name); has {
				s.assign(slot, segment)
			}
		}
	}
}

func (s *stream) noteScript(script string) {
	for _, call := range instruction.FindAllStringSubmatch(script, -1) {
		switch call[1] {
		case "S":
			s.assign(call[3], call[2])
		case "X":
			s.assign(call[2], "")
		default:
			s.assign(call[2], call[3])
		}
	}
}

func (s *stream) assign(slot, segment string) {
	s.fills[slot] = segment
	s.claimed[segment] = true
}

// complete fills the slots within parent. If they are needed, one that is still awaited is an error.
func (s *stream) complete(parent *html.Node, depth int, needed bool) error {
	if depth > MaxDepth+1 && parent.Type == html.ElementNode {
		return ErrTooDeep
	}
	needed = needed && parent.DataAtom != atom.Aside && parent.DataAtom != atom.Footer
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		awaited := false
		switch {
		case n.Type == html.CommentNode:
			awaited = s.fillBoundary(n)
		case isSlot(n, "P:"):
			awaited = s.fill(n)
		case n.FirstChild != nil && n.DataAtom != atom.Template && s.segments[idOf(n)] != n:
			if err := s.complete(n, depth+1, needed); err != nil {
				return err
			}
		}
		if awaited && needed {
			return ErrUnfinished
		}
	}
	return nil
}

func isSlot(n *html.Node, kind string) bool {
	return n != nil && n.Type == html.ElementNode && n.Data == "template" && strings.Contains(idOf(n), kind)
}

func (s *stream) fillBoundary(start *html.Node) (awaited bool) {
	if start.Data == boundaryGivenUp {
		removeFallback(start)
	}
	if start.Data != boundaryPending && start.Data != boundaryQueued {
		return false
	}
	slot := start.NextSibling
	for slot != nil && slot.Type == html.TextNode && strings.TrimSpace(slot.Data) == "" {
		slot = slot.NextSibling
	}
	if !isSlot(slot, "B:") {
		return false
	}
	start.Data = boundaryDone
	removeFallback(slot)
	return s.fill(slot)
}

// removeFallback removes what follows start, up to the end of its boundary.
func removeFallback(start *html.Node) {
	nested := 0
	for n := start.NextSibling; n != nil; n = start.NextSibling {
		switch {
		case n.Type != html.CommentNode:
		case n.Data == boundaryEnd && nested == 0:
			return
		case n.Data == boundaryEnd:
			nested--
		case strings.HasPrefix(n.Data, boundaryDone):
			nested++
		}
		n.Parent.RemoveChild(n)
	}
}

// fill moves a slot's content to just after it, where the walk comes next. The slot becomes a comment.
func (s *stream) fill(slot *html.Node) (awaited bool) {
	id, named := s.fills[idOf(slot)]
	if !named {
		id = slotID.ReplaceAllString(idOf(slot), "${1}S$2")
	}
	slot.Type, slot.DataAtom, slot.Data, slot.Attr = html.CommentNode, 0, "", nil
	slot.FirstChild, slot.LastChild = nil, nil
	segment := s.segments[id]
	if segment == nil || !named && (s.claimed[id] || segment == s.lastOpen) {
		return id != ""
	}
	delete(s.segments, id)
	for child := segment.LastChild; child != nil; child = segment.LastChild {
		segment.RemoveChild(child)
		slot.Parent.InsertBefore(child, slot.NextSibling)
	}
	// Rows and cells come in a hidden table of their own.
	for n := segment; n.Parent != nil && n.FirstChild == nil && (n == segment || roles[n.DataAtom]&grid != 0); {
		parent := n.Parent
		parent.RemoveChild(n)
		n = parent
	}
	return false
}
