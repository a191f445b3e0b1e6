package codex

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
)

// Codex's app and its editor extension put sections and elements of their own before the person's
// words: open files, attachments, the browser's page, review comments. Their names change with
// each release, so they are known by their form.
var (
	requestHeading = regexp.MustCompile(`(?m)^## My request(?: for \w+)?:`)
	sectionHeading = regexp.MustCompile(`^#{1,2} [^\n]*:`)
	// openingTag needs a name of several words, which neither HTML nor most people's own tags have.
	openingTag  = regexp.MustCompile(`^<([a-z]+(?:[-_][a-z]+)+)(?:\s[^<>]*)?>`)
	contextName = regexp.MustCompile(`context|codex|^ide_`)
	comment     = regexp.MustCompile(`(?ms)^Comment:\s*(.*?)(?:^#{1,2} |^<[a-z]|\z)`)
	selection   = regexp.MustCompile(`(?ms)^## Active file: ([^\r\n]+).*^## Active selection of the file:`)
)

// cleanPrompt leaves the person's words: the request, after any comments that they made in the app.
func cleanPrompt(text string) string {
	text = recorded.WithoutElements(text, "ide_selection", "ide_opened_file")
	if preamble, request, found := cutPreamble(text); found {
		return strings.TrimSpace(strings.Join(append(comments(preamble), request), "\n\n"))
	}
	for {
		name, rest, isElement := cutElement(text)
		if !isElement || !contextName.MatchString(name) {
			return text
		}
		text = rest
	}
}

// cutPreamble cuts at the last heading of a request, as Codex does: selected text may hold another.
func cutPreamble(text string) (preamble, request string, found bool) {
	headings := requestHeading.FindAllStringIndex(text, -1)
	if headings == nil || !sectionHeading.MatchString(text) && !openingTag.MatchString(text) {
		return "", text, false
	}
	last := headings[len(headings)-1]
	return text[:last[0]], strings.TrimSpace(text[last[1]:]), true
}

// selectedFile returns the file of which a prompt quotes the editor's selection, or "".
func selectedFile(text string) string {
	preamble, _, _ := cutPreamble(strings.TrimSpace(text))
	if match := selection.FindStringSubmatch(preamble); match != nil {
		return match[1]
	}
	return ""
}

// comments finds what the person wrote on a diff, on a page or on an earlier reply.
func comments(preamble string) (written []string) {
	for _, match := range comment.FindAllStringSubmatch(preamble, -1) {
		written = append(written, strings.TrimSpace(match[1]))
	}
	annotations, _ := recorded.Element(preamble, "response-annotations")
	return append(written, recorded.Strings(gjson.Get(annotations, "#.annotation").Array())...)
}

// cutElement takes an element off the start of a text.
func cutElement(text string) (name, rest string, found bool) {
	match := openingTag.FindStringSubmatch(text)
	if match == nil {
		return "", text, false
	}
	_, rest, found = strings.Cut(text, "</"+match[1]+">")
	return match[1], strings.TrimSpace(rest), found
}
