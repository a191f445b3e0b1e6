package text

import (
	_ "embed"
	"strings"
	"sync"
	"unicode/utf8"
)

// TokenWeight is the weight of one token. Weights are in hundredths, so that rounding happens once. They are
// the least that keep the estimate above three tokenizers on all samples.
const TokenWeight = 100

// Tokens estimates how many tokens a model's tokenizer makes of s. It is tuned
// to err high; docs/handoffs.md gives the calibration.
func Tokens(s string) int { return (Weigh(s) + TokenWeight - 1) / TokenWeight }

// vocabularyText has two paragraphs of words. Those of the first are one token with or without
// a capital or a space before them. Those of the second are one only in lower case after a space.
//
//go:embed vocabulary.txt
var vocabularyText string

// vocabulary is true for the words of the first paragraph.
var vocabulary = sync.OnceValue(func() map[string]bool {
	inAnyForm := map[string]bool{}
	for i, paragraph := range strings.Split(strings.ReplaceAll(vocabularyText, "\r", ""), "\n\n") {
		for word := range strings.FieldsSeq(paragraph) {
			inAnyForm[word] = i == 0
		}
	}
	return inAnyForm
})

// Weigh is additive over whole lines, which lets a brief be priced in parts.
func Weigh(s string) (weight int) {
	for afterSpace := false; len(s) > 0; {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case isLetter(s[0]):
			size = wordLength(s)
			weight += weighWord(s[:size], afterSpace)
		case isDigit(s[0]):
			size = runLength(s, isDigit)
			weight += TokenWeight + (size-1)*45
		case isMark(s[0]):
			size = runLength(s, isMark)
			weight += weighMarks(s[:size])
		case r == ' ':
			size = runLength(s, func(b byte) bool { return b == ' ' })
			weight += weighSpaces(size, s[size:])
		default:
			weight += weighRune(r, size)
		}
		s, afterSpace = s[size:], r == ' '
	}
	return weight
}

func weighWord(word string, afterSpace bool) int {
	lower := strings.ToLower(word)
	inAnyForm, known := vocabulary()[lower]
	switch hasInnerCapital := word[1:] != lower[1:]; {
	case len(word) == 1:
		return TokenWeight
	case !known:
		return weighRareWord(lower)
	case hasInnerCapital:
		return 50 + 18*len(word)
	case inAnyForm || afterSpace && word == lower:
		return TokenWeight
	}
	return 2 * TokenWeight
}

// weighRareWord charges for what splits a word: length, rare letters, and runs of consonants or vowels.
func weighRareWord(word string) int {
	const oddity = 54
	weight, run, wasVowel := 50+30*len(word), 0, false
	for _, letter := range word {
		vowel := strings.ContainsRune("aeiouy", letter)
		if vowel != wasVowel {
			run, wasVowel = 0, vowel
		}
		run++
		if run > 2 {
			weight += oddity
		}
		if strings.ContainsRune("jkqxz", letter) {
			weight += oddity
		}
	}
	return weight
}

// weighMarks prices a run of punctuation, which tokenizers merge.
func weighMarks(marks string) int {
	weight := 92
	for i := 1; i < len(marks); i++ {
		if marks[i] == marks[i-1] {
			weight += 12
		} else {
			weight += 34
		}
	}
	return weight
}

// weighSpaces is 0 for the one space that joins the word or mark after it.
func weighSpaces(count int, rest string) int {
	switch {
	case count > 1:
		return TokenWeight * (1 + count/16)
	case rest == "" || isDigit(rest[0]) || rest[0] == '\n' || rest[0] == '\t':
		return TokenWeight / 2
	}
	return 0
}

func weighRune(r rune, size int) int {
	switch {
	case r == '\n':
		return 90
	case r == '\t':
		return 83
	case size == 1 || strings.ContainsRune("…—–’“”→·", r):
		return TokenWeight
	case r >= 'А' && r <= 'я':
		return 75
	case r >= '\u3000' && r <= 'ヿ':
		return 110
	case r >= '가' && r <= '힣':
		return 160
	case r >= '一' && r <= '鿿':
		return 2 * TokenWeight
	}
	return size * TokenWeight // no tokenizer does worse than a token for each byte
}

// wordLength ends a word where camelCase starts the next.
func wordLength(s string) int {
	capitals := runLength(s, isUpper)
	return capitals + runLength(s[capitals:], isLower)
}

func runLength(s string, belongs func(byte) bool) (n int) {
	for n < len(s) && belongs(s[n]) {
		n++
	}
	return n
}

func isUpper(b byte) bool  { return b >= 'A' && b <= 'Z' }
func isLower(b byte) bool  { return b >= 'a' && b <= 'z' }
func isLetter(b byte) bool { return isUpper(b) || isLower(b) }
func isDigit(b byte) bool  { return b >= '0' && b <= '9' }
func isMark(b byte) bool   { return b > ' ' && b <= '~' && !isLetter(b) && !isDigit(b) }
