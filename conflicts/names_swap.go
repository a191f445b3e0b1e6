package conflicts

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"agentsync/conflicts/symbols"
	"agentsync/internal/model"
)

// header is a symbol's name and signature, word by word.
type header []string

func headerOf(symbol symbols.Symbol) (words header) {
	start, text := 0, symbol.Name+" "+symbol.Signature+" "
	for i, r := range text {
		if r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			words, start = append(words, text[start:i], string(r)), i+utf8.RuneLen(r)
		}
	}
	return words
}

// swapTo finds the one word whose replacement, wherever it differs, turns a header into another.
func (h header) swapTo(other header) (from, to string) {
	for i := 0; len(h) == len(other) && i < len(h); i++ {
		if h[i] == other[i] {
			continue
		} else if from != "" && (h[i] != from || other[i] != to) || h[i] == "" {
			return "", ""
		}
		from, to = h[i], other[i]
	}
	return from, to
}

// noteSwaps records how a broken symbol may have become one of the fresh ones.
// Renaming a type rewrites its members and every signature that mentions it,
// though their callers go on compiling.
func noteSwaps(broken *model.Declaration, symbol symbols.Symbol, fresh []header) {
	const most = 4
	own, lastName := headerOf(symbol), 2*strings.Count(symbol.Name, ".") // words and separators alternate
	for _, candidate := range fresh {
		switch from, to := own.swapTo(candidate); {
		case from == "" || len(broken.Renamed)+len(broken.Follows) == most:
		case own[lastName] == candidate[lastName]:
			broken.Follows = append(broken.Follows, key(from, to))
		case slices.Contains([]string{"type", "class"}, symbol.Kind):
			broken.Renamed = append(broken.Renamed, key(from, to))
		}
	}
}

// newName returns the name of the one added symbol that differs from a removed one only in its name, or "".
func newName(removed symbols.Symbol, added []symbols.Symbol) (name string) {
	own := headerOf(removed)
	lastName := own[2*strings.Count(removed.Name, ".")]
	for _, candidate := range added {
		if candidate.Kind != removed.Kind {
			continue
		}
		if from, _ := own.swapTo(headerOf(candidate)); from != "" && from == lastName {
			if name != "" {
				return ""
			}
			name = candidate.Name
		}
	}
	return name
}
