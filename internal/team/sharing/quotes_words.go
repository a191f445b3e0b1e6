package sharing

import (
	"hash/fnv"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Texts are compared by phrases: a short line, a string in a line, or any eight words in a row of a long one.
// Only letters and digits count, so a phrase is the same in a log, in colour, in HTML or in JSON.
const (
	phraseWords   = 8
	fewestLetters = 12
)

var (
	// stockLine matches statements that any project in a language may have.
	stockLine = regexp.MustCompile(`^\s*(import|from|use|using|package|#include|raise|throw|except) [\w .,<>/*;:"'(){}]{0,40}\s*$`)
	// header matches the comment with which a file begins.
	header = regexp.MustCompile(`^\s*((?s:/\*.*?\*/)|( *(//|#|--|;).*\n)+)`)
	// markup matches an escaped line end or tab, and a terminal's colour code. Their letters are no part of a word.
	markup = regexp.MustCompile(`^(\\[nrt]|(\x1b|\\u001b)\[[\d;]*m)`)
)

type word struct {
	start, end int
	hash       uint64
	continues  bool // only one space lies between it and the word before
}

func wordsOf(text string) (words []word) {
	start, last := -1, 0
	for at := 0; at <= len(text); {
		r, width := utf8.DecodeRuneInString(text[at:])
		switch isLetter := unicode.IsLetter(r) || unicode.IsDigit(r); {
		case isLetter && start < 0:
			start = at
		case !isLetter && start >= 0:
			continues := last > 0 && text[last:start] == " "
			hash := fnv.New64a()
			hash.Write([]byte(text[start:at]))
			words = append(words, word{start, at, hash.Sum64(), continues})
			start, last = -1, at
		}
		if r == '\\' || r == '\x1b' {
			width = len(markup.FindString(text[at:]))
		}
		at += max(width, 1)
	}
	return words
}

// phrase sums up some words in a row.
type phrase struct {
	hash    uint64
	letters int
}

func (p phrase) then(w word) phrase {
	const odd = 0x9e3779b97f4a7c15
	return phrase{(p.hash ^ w.hash) * odd, p.letters + w.end - w.start}
}

// phrasesOf returns the hashes of a file's phrases, but for those of a licence at its head.
func phrasesOf(content string) (hashes []uint64) {
	if comment := header.FindString(content); strings.Contains(strings.ToLower(comment), "license") {
		content = content[len(comment):]
	}
	add := func(piece string) {
		words := wordsOf(piece)
		for end := min(phraseWords, len(words)); end <= len(words); end++ {
			var sum phrase
			for _, w := range words[max(end-phraseWords, 0):end] {
				sum = sum.then(w)
			}
			if sum.letters >= fewestLetters {
				hashes = append(hashes, sum.hash)
			}
		}
	}
	for line := range strings.Lines(content) {
		if len(line) < fewestLetters || stockLine.MatchString(line) {
			continue
		}
		add(line)
		for _, quote := range []string{`"`, `'`} { // a program may print a string alone
			for pieces := strings.Split(line, quote); len(pieces) > 2; pieces = pieces[2:] {
				add(pieces[1])
			}
		}
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}
