package api

import (
	"slices"

	"go.yaml.in/yaml/v4"

	"thresh/pipeline/jobfile"
)

// with returns a mapping with one key set.
func with(node *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	name := &yaml.Node{Kind: yaml.ScalarNode, Value: key, Line: value.Line}
	return overlay(node, &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{name, value}})
}

// overlay returns under with the keys of over in place of its own. A null removes a key.
func overlay(under, over *yaml.Node) *yaml.Node {
	merged := *under
	merged.Content = slices.Clone(under.Content)
	for key, value := range jobfile.Pairs(over) {
		switch i := indexOf(&merged, key.Value); {
		case i < 0:
			merged.Content = append(merged.Content, key, value)
		case jobfile.IsNull(value):
			remove(&merged, key.Value)
		default:
			merged.Content[i], merged.Content[i+1] = key, value
		}
	}
	return &merged
}

func indexOf(node *yaml.Node, key string) int {
	for i := 0; node != nil && i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// remove takes a key out of a mapping, and returns its value or nil.
func remove(node *yaml.Node, key string) *yaml.Node {
	i := indexOf(node, key)
	if i < 0 {
		return nil
	}
	value := node.Content[i+1]
	node.Content = slices.Delete(node.Content, i, i+2)
	return value
}
