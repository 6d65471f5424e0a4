package jobfile

import (
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	variable   = regexp.MustCompile(`\$?\$\{(\w+)(:-[^}]*)?\}`)
	secretName = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASS|PASSWORD|PASSWD|PW|AUTH|COOKIE|CREDENTIALS?)(_?\d+)?$`)
)

// expand replaces ${VAR} and ${VAR:-default}; $${VAR} stands for itself.
// An empty variable counts as unset, as that is what a failed lookup in a shell script leaves.
func (p Pos) expand(text string) (expanded string, err error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	expanded = variable.ReplaceAllStringFunc(text, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return reference[1:]
		}
		parts := variable.FindStringSubmatch(reference)
		name, fallback := parts[1], parts[2]
		value := os.Getenv(name)
		switch {
		case value == "" && fallback != "":
			return fallback[len(":-"):]
		case value == "" && err == nil:
			err = p.Errorf("the variable %s is not set; export it first (cron passes on few variables)", name)
		case secretName.MatchString(name):
			p.file.Secrets = append(p.file.Secrets, strings.TrimSpace(value))
		}
		return value
	})
	return expanded, err
}

// Expanded returns text with its variables replaced, or as it is if one is unset.
func Expanded(text string) string {
	if expanded, err := (Pos{&File{}, &yaml.Node{}}).expand(text); err == nil {
		return expanded
	}
	return text
}
