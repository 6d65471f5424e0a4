package jobfile

import (
	"os"
	"regexp"

	"go.yaml.in/yaml/v4"
)

// Salvage returns a file of one top-level section of a job file that Open refuses, or nil if that is unsound too.
func Salvage(path, section string) *File {
	if info, err := os.Stat(path); err != nil || info.Size() > maxFileSize {
		return nil
	}
	text, _ := os.ReadFile(path)
	// The block is its key's line, and the lines below that are indented, blank or comments.
	block := regexp.MustCompile(`(?m)^\x{FEFF}?["']?` + regexp.QuoteMeta(section) + `["']? *:.*(\n([ \t\r#}].*)?$)*`)
	// The whole comes first, as the section may use an anchor from elsewhere.
	for _, part := range [][]byte{text, block.Find(text)} {
		if file := parseSection(path, part, section); file != nil {
			return file
		}
	}
	return nil
}

func parseSection(path string, text []byte, section string) *File {
	var documents []yaml.Node
	if yaml.Load(text, &documents, yaml.WithAllDocuments()) != nil || len(documents) == 0 {
		return nil
	}
	root := &documents[0]
	if root.Kind == yaml.DocumentNode && len(root.Content) > 0 {
		root = root.Content[0]
	}
	for key, value := range Pairs(root) {
		if key.Value != section {
			continue
		}
		file := &File{Path: path, root: &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, value}}}
		budget := maxNodes
		if file.flatten(file.root, 0, &budget) == nil {
			return file
		}
	}
	return nil
}
