package api

import (
	"embed"
	"fmt"
	"io/fs"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"thresh/pipeline/jobfile"
)

// A preset is a step in YAML whose `with` holds the defaults of its settings:
// "required" for one that the job must give, and null for one that it may.
// "{{with.name}}" stands for a setting. A key or element whose setting is null
// is left out, as is a mapping whose "{{if}}" names one.
//
//go:embed presets/*.yaml
var presetFiles embed.FS

// PresetNames lists the presets.
func PresetNames() []string {
	names, _ := fs.Glob(presetFiles, "presets/*.yaml")
	for i, name := range names {
		names[i] = strings.TrimSuffix(strings.TrimPrefix(name, "presets/"), ".yaml")
	}
	return names
}

// PresetText returns a preset's YAML, whose first line says what it is for.
func PresetText(name string) ([]byte, error) {
	text, err := presetFiles.ReadFile("presets/" + name + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("there is no preset %q; %s", name, jobfile.Suggest(name, PresetNames()))
	}
	return text, nil
}

func hinted(err error, hint string) error { return fmt.Errorf("%w%s", err, hint) }

// ApplyPreset returns a step's node laid over the preset that it names, if any.
func ApplyPreset(at jobfile.Pos, step *yaml.Node) (*yaml.Node, error) {
	name := jobfile.Member(step, "preset")
	if name == nil {
		if at.Has("with") {
			return nil, at.Key("with").Errorf("with holds a preset's settings, but the step names no preset")
		}
		return step, nil
	}
	text, err := PresetText(name.Value)
	if err != nil {
		return nil, at.At(name).Errorf("%v", err)
	}
	file, err := jobfile.Parse(name.Value, text)
	if err != nil {
		return nil, err
	}
	preset := file.Root()
	settings, err := presetSettings(at, jobfile.Member(preset, "with"), jobfile.Member(step, "with"))
	if err != nil {
		return nil, err
	}
	remove(preset, "with")
	preset = fill(preset, settings, name.Line)

	if own, theirs := jobfile.Member(step, "url"), jobfile.Member(preset, "url"); own != nil {
		step = overlay(step, mapping("url", completeURL(own, theirs.Value)))
		remove(jobfile.Member(preset, "auth"), "hosts")
	} else if strings.HasPrefix(theirs.Value, "/") {
		return nil, at.Errorf("the preset %s has no default host; add url: with the address of your server", name.Value)
	}
	merged := overlay(preset, step)
	for _, key := range []string{"batch", "body", "headers", "query", "usage"} {
		if under, over := jobfile.Member(preset, key), jobfile.Member(step, key); under != nil && over != nil && over.Kind == yaml.MappingNode {
			merged = overlay(merged, mapping(key, overlay(under, over)))
		}
	}
	if under, over := jobfile.Member(preset, "errors"), jobfile.Member(step, "errors"); under != nil && over != nil && over.Kind == yaml.SequenceNode {
		under.Content = slices.Concat(over.Content, under.Content)
		merged = overlay(merged, mapping("errors", under))
	}
	merged.Line = step.Line
	return merged, nil
}

func presetSettings(at jobfile.Pos, defaults, given *yaml.Node) (map[string]*yaml.Node, error) {
	settings := map[string]*yaml.Node{}
	var names []string
	for name, value := range jobfile.Pairs(defaults) {
		settings[name.Value], names = value, append(names, name.Value)
	}
	for name, value := range jobfile.Pairs(given) {
		if settings[name.Value] == nil {
			return nil, at.At(name).Errorf("the preset has no setting %q; %s (anything else can go under body or query)", name.Value, jobfile.Suggest(name.Value, names))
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

// fill puts the settings into a preset's node, or returns nil if the node is
// left out. Errors in what remains will point to the job's preset line.
func fill(node *yaml.Node, settings map[string]*yaml.Node, line int) *yaml.Node {
	node.Line = line
	if condition := jobfile.Member(node, "{{if}}"); condition != nil {
		if jobfile.IsNull(settings[condition.Value]) {
			return nil
		}
		remove(node, "{{if}}")
	}
	if match := setting.FindStringSubmatch(node.Value); match != nil {
		switch value := settings[match[1]]; {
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
		group[0].Line = line
		if group[width-1] = fill(group[width-1], settings, line); group[width-1] != nil {
			kept = append(kept, group...)
		}
	}
	node.Content = kept
	return node
}

// completeURL lets a job give just the start of the preset's path: a host, or a host and /v1.
func completeURL(own *yaml.Node, preset string) *yaml.Node {
	full, err := url.Parse(preset)
	if err != nil {
		return own
	}
	written := strings.TrimSuffix(jobfile.Expanded(own.Value), "/")
	given, err := url.Parse(written)
	if err != nil || given.Host == "" || given.RawQuery != "" {
		return own
	}
	rest, isStart := strings.CutPrefix(full.Path, given.Path+"/")
	if version, tail, _ := strings.Cut(strings.TrimPrefix(full.Path, "/"), "/"); !isStart && tail != "" && strings.HasSuffix(given.Path, "/"+version) {
		rest, isStart = tail, true // a compatible server under a prefix of its own
	}
	if !isStart {
		return own
	}
	completed := *own
	completed.Value = written + "/" + rest
	return &completed
}

func mapping(key string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: key, Line: value.Line}, value}}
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

func remove(node *yaml.Node, key string) {
	if i := indexOf(node, key); i >= 0 {
		node.Content = slices.Delete(node.Content, i, i+2)
	}
}
