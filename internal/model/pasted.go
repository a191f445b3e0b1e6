package model

import "strings"

// Marker starts every text that agentsync puts before a model.
const Marker = "[agentsync]"

// A brief's first words, and its last line.
const (
	BriefOpening = Marker + " Brief of "
	BriefClosing = "(End of brief)"
)

// CutBrief takes a pasted brief out of a prompt, and leaves the person's words around it.
func CutBrief(prompt string) (typed, brief string) {
	before, rest, opened := strings.Cut(prompt, BriefOpening)
	body, after, closed := strings.Cut(rest, "\n"+BriefClosing)
	if !opened || !closed {
		return prompt, ""
	}
	return strings.TrimSpace(strings.TrimSpace(before) + "\n" + strings.TrimSpace(after)), BriefOpening + body + "\n" + BriefClosing
}

// CutAlerts takes agentsync's own texts out of a prompt, and leaves the person's words around them.
// Such a text is a line that starts with the marker, and the indented or quoted lines below it.
func CutAlerts(prompt string) (typed, alerts string) {
	if !strings.Contains(prompt, Marker) {
		return prompt, ""
	}
	var kept, cut []string
	for lines := strings.Split(prompt, "\n"); len(lines) > 0; {
		length := alertLength(lines)
		if length == 0 {
			kept, lines = append(kept, lines[0]), lines[1:]
		} else {
			cut, lines = append(cut, lines[:length]...), lines[length:]
		}
	}
	return strings.TrimSpace(strings.Join(kept, "\n")), strings.TrimSpace(strings.Join(cut, "\n"))
}

// flushClosing is in the last line of the alerts that do not indent their lines, which older transcripts hold.
const flushClosing = "Tell the user"

// alertLength counts the lines of the alert that the first line starts; 0 if it starts none.
func alertLength(lines []string) int {
	if !startsAlert(lines[0]) {
		return 0
	}
	if strings.Contains(lines[0], BriefOpening) { // a brief that has lost its last line
		return len(lines)
	}
	length := 1
	for i := 1; i < len(lines) && !startsAlert(lines[i]); i++ {
		if strings.TrimSpace(lines[i]) == "" {
			continue
		}
		if !isSetOff(lines[i]) {
			break
		}
		length = i + 1
	}
	return max(length, flushLength(lines))
}

// flushLength counts the lines up to the closing, if the paragraph has one.
func flushLength(lines []string) int {
	for i, line := range lines {
		if strings.TrimSpace(line) == "" || i > 0 && startsAlert(line) {
			break
		}
		if !strings.HasPrefix(line, ">") && strings.Contains(line, flushClosing) {
			return i + 1
		}
	}
	return 0
}

func isSetOff(line string) bool { return strings.ContainsAny(line[:1], " \t>") }

func startsAlert(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), Marker) }
