package jobfile

import (
	"iter"

	"go.yaml.in/yaml/v4"
)

// Pairs yields the keys and values of a mapping; any other node has none.
func Pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if node == nil || node.Kind != yaml.MappingNode {
			return
		}
		for i := 0; i+1 < len(node.Content); i += 2 {
			if !yield(node.Content[i], node.Content[i+1]) {
				return
			}
		}
	}
}

// Member returns the value of a mapping's key, or nil.
func Member(node *yaml.Node, name string) *yaml.Node {
	for key, value := range Pairs(node) {
		if key.Value == name {
			return value
		}
	}
	return nil
}

// IsNull reports whether a node has no value.
func IsNull(node *yaml.Node) bool { return node.IsZero() || node.ShortTag() == "!!null" }

func listOf(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}
