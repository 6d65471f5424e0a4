package api

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"thresh/pipeline/jobfile"
)

// filler puts a step's settings into its preset.
type filler struct {
	step     *yaml.Node
	settings map[string]*yaml.Node
	// line is that of the job's preset key, which errors in the preset will point to.
	line int
}

func readSettings(at jobfile.Pos, defaults, given *yaml.Node) (map[string]*yaml.Node, error) {
	settings := map[string]*yaml.Node{}
	var names []string
	for name, value := range jobfile.Pairs(defaults) {
		settings[name.Value] = value
		names = append(names, name.Value)
	}
	for name, value := range jobfile.Pairs(given) {
		if settings[name.Value] == nil {
			return nil, at.At(name).Errorf(
				"the preset has no setting %q; %s (anything else can go under body or query)",
				name.Value, jobfile.Suggest(name.Value, names))
		}
		settings[name.Value] = value
	}
	for _, name := range names {
		if settings[name].Value == "required" {
			return nil, at.Errorf("the preset needs with: {%s: ...}; thresh presets NAME shows its settings", name)
		}
	}
	return settings, nil
}

var setting = regexp.MustCompile(`\{\{with\.(\w+)\}\}`)

// fill returns a preset's node with the settings in it, or nil if the node is left out.
func (f filler) fill(node *yaml.Node) *yaml.Node {
	node.Line = f.line
	if f.leavesOut(node) {
		return nil
	}
	node.Value = strings.ReplaceAll(node.Value, "{{result}}", f.ownResult())
	if match := setting.FindStringSubmatch(node.Value); match != nil {
		switch value := f.settings[match[1]]; {
		case jobfile.IsNull(value):
			return nil
		case match[0] == node.Value:
			return value
		default:
			node.Value = strings.ReplaceAll(node.Value, match[0], value.Value)
		}
	}
	width := 1
	if node.Kind == yaml.MappingNode {
		width = 2
	}
	var kept []*yaml.Node
	for group := range slices.Chunk(node.Content, width) {
		group[0].Line = f.line
		group[width-1] = f.fill(group[width-1])
		if group[width-1] != nil {
			kept = append(kept, group...)
		}
	}
	node.Content = kept
	return node
}

// leavesOut takes the conditions out of a mapping, and reports whether one of them fails.
func (f filler) leavesOut(node *yaml.Node) bool {
	ifSet := remove(node, "{{if}}")
	when := remove(node, "{{when}}")
	unless := remove(node, "{{unless}}")
	pattern := remove(node, "{{unless result}}")
	return ifSet != nil && jobfile.IsNull(f.settings[ifSet.Value]) ||
		when != nil && jobfile.Member(f.step, when.Value) == nil ||
		unless != nil && jobfile.Member(f.step, unless.Value) != nil ||
		pattern != nil && regexp.MustCompile(pattern.Value).MatchString(jobfile.Expanded(f.ownResult()))
}

// ownResult returns the path that the step gives as its result, or "" if it gives none.
func (f filler) ownResult() string {
	const whole = "@this"
	switch own := jobfile.Member(f.step, "result"); {
	case own == nil:
		return ""
	case jobfile.IsNull(own):
		return whole
	default:
		return cmp.Or(own.Value, whole)
	}
}
