package extract

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const languageName = `([\w+#][\w+#.-]{0,30})`

var (
	isLanguageName = regexp.MustCompile(`^` + languageName + `$`)
	// The ways in which a class names a language, the surest first.
	languageClasses = []*regexp.Regexp{
		regexp.MustCompile(`(?:^|[\s-])lang(?:uage)?-` + languageName),
		regexp.MustCompile(`(?:^|\s)(?:highlight-(?:source-|text-)?|brush:\s*)` + languageName),
		regexp.MustCompile(`^(?:sourceCode|hljs|highlight) (\w+)$`),
		regexp.MustCompile(`^(\w+) hljs$`),
	}
)

// languageOf returns the language that a block of code, its parts or its wrappers name, or "".
func languageOf(block *html.Node) string {
	language := languageOn(block)
	descend(block, func(n *html.Node) bool {
		if language == "" && (n.DataAtom == atom.Code || n.DataAtom == atom.Pre) {
			language = languageOn(n)
		}
		return language == ""
	})
	const mostWrappers = 4
	wrapper := block.Parent
	for i := 0; language == "" && wrapper != nil && i < mostWrappers; i, wrapper = i+1, wrapper.Parent {
		if !isPlain(wrapper) {
			continue
		}
		// Further out, a language is more likely that of the prose.
		class := strings.ToLower(trimmedAttr(wrapper, "class"))
		isOwn := i == 0 && wrapper.DataAtom == atom.Div && strings.HasPrefix(class, "language-")
		if isOwn || strings.Contains(class, "highlight") || strings.Contains(class, "code") {
			language = languageOn(wrapper)
		}
	}
	return language
}

// isPlain reports whether a wrapper is cheap enough to be looked at for each block within it.
func isPlain(wrapper *html.Node) bool {
	const mostAttributes, longestClass = 32, 300
	return len(wrapper.Attr) <= mostAttributes && len(trimmedAttr(wrapper, "class")) <= longestClass
}

func languageOn(n *html.Node) string {
	class := trimmedAttr(n, "class")
	for _, pattern := range languageClasses {
		if match := pattern.FindStringSubmatch(class); match != nil && !namesNoLanguage(match[1]) {
			return match[1]
		}
	}
	for _, name := range []string{"data-language", "data-lang", "data-tagsearch-lang"} {
		if language := strings.ToLower(trimmedAttr(n, name)); isLanguageName.MatchString(language) {
			return language
		}
	}
	return ""
}

func namesNoLanguage(word string) bool {
	switch word {
	case "default", "none", "undefined", "notranslate", "highlight", "wrap", "wrapper", "container", "code":
		return true
	}
	return false
}
