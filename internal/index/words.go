package index

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// words yields each run of letters and digits with its offset. In scripts that
// put no spaces between words, each character is one, and a word is found as a
// phrase of them.
func words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := -1
		for i, r := range text {
			alone := r >= utf8.RuneSelf && standsAlone(r)
			if !alone && (unicode.IsLetter(r) || unicode.IsNumber(r) || start >= 0 && unicode.IsMark(r)) {
				if start < 0 {
					start = i
				}
				continue
			}
			if start >= 0 && !yield(start, text[start:i]) || alone && !yield(i, string(r)) {
				return
			}
			start = -1
		}
		if start >= 0 {
			yield(start, text[start:])
		}
	}
}

func standsAlone(r rune) bool {
	return r != utf8.RuneError && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.So)
}

// splitCase puts a space between the parts of an identifier such as parseHTTPHeader.
func splitCase(word string) string {
	var parts strings.Builder
	written, previous := 0, rune(0)
	for i, r := range word {
		if i > 0 && unicode.IsUpper(r) {
			next, _ := utf8.DecodeRuneInString(word[i+utf8.RuneLen(r):])
			if !unicode.IsUpper(previous) || unicode.IsLower(next) {
				parts.WriteString(word[written:i] + " ")
				written = i
			}
		}
		previous = r
	}
	if written == 0 {
		return word
	}
	return parts.String() + word[written:]
}

// searchable is what the full-text table is given for a text: the parts of its
// words in order, and then whole those that were split.
func searchable(text string) string {
	var parts, wholes strings.Builder
	for _, word := range words(text) {
		split := splitCase(word)
		parts.WriteString(split)
		parts.WriteByte(' ')
		if split != word {
			wholes.WriteString(word + " ")
		}
	}
	return parts.String() + wholes.String()
}

// matchExpression asks for every blank-separated term of a query, each as a
// phrase followed by suffix. Only words are passed on, so nothing that the user
// types is syntax. It is "" for a query without words.
func matchExpression(query, suffix string) string {
	var terms []string
	seen := map[string]bool{}
	for field := range strings.FieldsSeq(query) {
		var wholes, parts []string
		for _, word := range words(field) {
			wholes, parts = append(wholes, word), append(parts, splitCase(word))
		}
		whole, split := strings.Join(wholes, " "), strings.Join(parts, " ")
		switch {
		case whole == "" || seen[whole]:
		case whole == split:
			terms = append(terms, `"`+whole+`"`+suffix)
		default:
			terms = append(terms, `("`+whole+`"`+suffix+` OR "`+split+`"`+suffix+`)`)
		}
		seen[whole] = true
	}
	return strings.Join(terms, " AND ")
}
