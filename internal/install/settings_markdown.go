package install

import (
	"fmt"
	"strings"
)

const (
	blockBegin = "<!-- agentsync:begin -->"
	blockEnd   = "<!-- agentsync:end -->"
)

func addBlock(text, content string) (string, error) {
	block := blockBegin + "\n" + strings.TrimSpace(content) + "\n" + blockEnd + "\n"
	start, end, err := findBlock(text)
	switch {
	case err != nil:
		return "", err
	case start == end:
		return appendParagraph(text, block), nil
	case strings.Join(strings.Fields(text[start:end]), " ") == strings.Join(strings.Fields(block), " "):
		return text, nil // a formatter may have wrapped it
	default:
		return text[:start] + strings.ReplaceAll(block, "\n", newlineOf(text)) + text[end:], nil
	}
}

func removeBlock(text string) (string, error) {
	for {
		start, end, err := findBlock(text)
		if err != nil || start == end {
			return text, err
		}
		text = cutParagraph(text, start, end)
	}
}

// findBlock returns the first block with its markers, or an empty range. With
// one marker lost, nothing says where the user's own text resumes.
func findBlock(text string) (start, end int, err error) {
	start = -1
	for line := range strings.Lines(text) {
		marker := strings.TrimSpace(line)
		switch {
		case marker == blockBegin && start < 0:
			start = end
		case marker == blockEnd && start >= 0:
			return start, end + len(line), nil
		case marker == blockBegin || marker == blockEnd:
			return 0, 0, fmt.Errorf("line %d: %s is out of place; delete the old block", lineNumber(text, end), marker)
		}
		end += len(line)
	}
	if start >= 0 {
		return 0, 0, fmt.Errorf("line %d: %s has no %s; delete the old block", lineNumber(text, start), blockBegin, blockEnd)
	}
	return 0, 0, nil
}
