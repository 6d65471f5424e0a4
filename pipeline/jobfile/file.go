// Package jobfile reads job files into the structs that each phase declares,
// and refuses mistakes with the file, the line and a hint.
//
// Struct tags describe a key:
//
//	yaml:"name"           its name; ",inline" lifts an embedded struct's keys
//	yaml:"name,required"  it must be present
//	yaml:"name,positive"  it must be above zero (nothing may be below)
//	yaml:"name,short"     a lone value in place of the mapping means this key
//	default:"4"  enum:"a,b"  doc:"shown by editors"
//
// A string type with a method Choices() []string needs no enum tag.
//
// A slice takes one value or a list. An embedded Pos learns where its struct stood.
package jobfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v4"

	"thresh/pipeline"
	"thresh/pipeline/secret"
)

// Limits on a job file. Aliases count as what they expand to.
const (
	maxFileSize = 4 << 20
	maxNodes    = 1_000_000
	maxDepth    = 100
)

// File is a parsed job file.
type File struct {
	Path string
	root *yaml.Node
	// Secrets holds the values of the variables read so far whose names mark them as secret.
	Secrets []string
	// Settings holds those of Secrets that came only from variables that may hold a mere setting, as MAP_KEY=price.
	Settings []string
}

// Open reads and parses a job file.
func Open(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileSize {
		return nil, pipeline.Errorf(pipeline.Usage, "%s is over 4 MiB, too large for a job file", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, pipeline.Errorf(pipeline.Usage, "cannot read the job file: %w; thresh init writes one", err)
	}
	return Parse(path, text)
}

// Parse parses the text of a job file.
func Parse(path string, text []byte) (*File, error) {
	var documents []yaml.Node
	if err := yaml.Load(text, &documents, yaml.WithAllDocuments()); err != nil {
		return nil, syntaxError(path, text, err)
	}
	file := &File{Path: path}
	for i := range documents {
		root := &documents[i]
		if root.Kind == yaml.DocumentNode && len(root.Content) > 0 {
			root = root.Content[0]
		}
		if IsNull(root) {
			continue
		}
		if file.root != nil {
			return nil, file.at(root).Errorf("a second YAML document begins here; a job file holds one")
		}
		budget := maxNodes
		if err := file.flatten(root, 0, &budget); err != nil {
			return nil, err
		}
		file.root = root
	}
	if file.root == nil {
		return nil, pipeline.Errorf(pipeline.Usage,
			"%s:1: the job file is empty; it needs a collect or a transform section", path)
	}
	return file, nil
}

func syntaxError(path string, text []byte, err error) error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return pipeline.Errorf(pipeline.Usage, "%s: not valid YAML: %w", path, err)
	}
	if load.Stage == yaml.ReaderStage {
		return pipeline.Errorf(pipeline.Usage, "%s: cannot be read as text (%s); save it as UTF-8", path, load.Message)
	}
	line, hint := max(load.Mark.Line, 1), ""
	if lines := strings.Split(string(text), "\n"); line <= len(lines) {
		switch source := lines[line-1]; {
		case strings.Contains(source, "\t"):
			hint = "; indent with spaces, not tabs"
		case strings.ContainsAny(strings.Join(lines[max(line-2, 0):line], ""), "\u00a0\u3000"):
			hint = "; there is a no-break or full-width space here or on the line before"
		case strings.ContainsAny(source, "{[*@") || strings.Count(source, ": ") > 1:
			hint = "; put quotes around a value that holds {, [, *, @ or a colon"
		}
	}
	return pipeline.Errorf(pipeline.Usage, "%s:%d: not valid YAML: %s%s", path, line, load.Message, hint)
}

// flatten replaces aliases and merge keys with what they stand for, and refuses repeated keys.
func (f *File) flatten(node *yaml.Node, depth int, budget *int) error {
	if *budget--; *budget < 0 || depth > maxDepth {
		return f.at(node).Errorf("the job is nested over %d deep, or its aliases expand without bound", maxDepth)
	}
	if node.Kind == yaml.AliasNode {
		*node = *node.Alias
	}
	for _, child := range node.Content {
		if err := f.flatten(child, depth+1, budget); err != nil {
			return err
		}
	}
	if node.Kind != yaml.MappingNode {
		return nil
	}
	var own, merged []*yaml.Node
	lines := map[string]int{}
	for key, value := range Pairs(node) {
		switch first, repeated := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return f.at(key).Errorf(`a value that starts with {{ needs quotes, as in "{{input}}"`)
		case repeated:
			return f.at(key).Errorf("%q is already set on line %d; keep one", key.Value, first)
		case key.Value == "<<":
			merged = listOf(value)
		default:
			own = append(own, key, value)
		}
		lines[key.Value] = key.Line
	}
	node.Content = own
	for _, source := range merged {
		for key, value := range Pairs(source) {
			if Member(node, key.Value) == nil {
				node.Content = append(node.Content, key, value)
			}
		}
	}
	return nil
}

// Decode fills target from the file. Variables must be set within the named
// top-level sections; the other sections are checked for their form only.
func (f *File) Decode(target any, sections ...string) error {
	d := decoder{file: f, needed: sections}
	return d.decode(f.root, reflect.ValueOf(target).Elem(), key{name: "the job file"})
}

// DecodeSection fills target from one top-level section, if there is one, whatever is wrong with the others.
func (f *File) DecodeSection(name string, target any) error {
	section := Member(f.root, name)
	if section == nil {
		return nil
	}
	return decoder{file: f}.decode(section, reflect.ValueOf(target).Elem(), key{name: name})
}

// Resolve returns path as seen from the job file's folder.
func (f *File) Resolve(path string) string {
	if path == "" || path == "-" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(f.Path), path)
}

// Root returns the file's top-level node.
func (f *File) Root() *yaml.Node { return f.root }

func (f *File) at(node *yaml.Node) Pos { return Pos{f, node} }

// Pos is a place in a job file.
type Pos struct {
	file *File
	node *yaml.Node
}

// At returns the place of another node of the same file.
func (p Pos) At(node *yaml.Node) Pos { return Pos{p.file, node} }

// Key returns the place of a key's value, or p if the key is absent.
func (p Pos) Key(name string) Pos {
	if value := Member(p.node, name); value != nil {
		return p.At(value)
	}
	return p
}

// Has reports whether the job wrote the key.
func (p Pos) Has(name string) bool { return Member(p.node, name) != nil }

// File returns the file that p lies in.
func (p Pos) File() *File { return p.file }

// Errorf returns a usage error that begins with the file and line.
func (p Pos) Errorf(format string, args ...any) error {
	message := secret.NewMasker(p.file.Secrets...).Message(fmt.Sprintf(format, args...))
	return pipeline.Errorf(pipeline.Usage, "%s:%d: %s", p.file.Path, p.node.Line, message)
}

// IsEmpty reports whether the job wrote {} here.
func (p Pos) IsEmpty() bool { return p.IsMapping() && len(p.node.Content) == 0 }

// IsMapping reports whether the job wrote keys here, rather than a lone value.
func (p Pos) IsMapping() bool { return p.node.Kind == yaml.MappingNode }
