package install

import (
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"

	"agentsync/internal/config"
)

func (e *examination) notePrivate(settings config.Config) {
	machine, _ := os.Hostname()
	e.private = append(e.private, machine, settings.Host, settings.Owner, os.Getenv("USER"), os.Getenv("USERNAME"))
	if account, err := user.Current(); err == nil {
		e.private = append(e.private, account.Username)
	}
	for _, own := range settings.Agents {
		e.private = append(e.private, own.Name.String())
	}
}

// Shareable returns the report without paths, addresses, names or quoted text.
func (r Diagnosis) Shareable() Diagnosis {
	r.Checks = slices.Clone(r.Checks)
	for i := range r.Checks {
		check := &r.Checks[i]
		if check.Detail = r.anonymise(check.reason); slices.Contains(r.private, check.Area) {
			check.Area = "own agent"
		}
	}
	return r
}

var (
	// A path may hold spaces, so all from its word to the end of the clause goes.
	pathOrQuote = regexp.MustCompile(`\S*[/\\](?:[^:\n]|:\S)*|"[^"]*"?|'[^' ]*'`)
	plainWord   = regexp.MustCompile(`^\(?(?:[A-Z]?[a-z']{1,16}|[A-Z]{1,6}|\d{1,9}|…)[,:;.)]*$`)
)

// anonymise keeps only a reason's plain words and small numbers.
func (r Diagnosis) anonymise(reason string) string {
	words := strings.Fields(pathOrQuote.ReplaceAllString(reason, "…"))
	for i, word := range words {
		bare := strings.Trim(word, "(),:;.")
		if !plainWord.MatchString(word) || slices.ContainsFunc(r.private, func(name string) bool { return strings.EqualFold(name, bare) }) {
			words[i] = "…"
		}
	}
	return strings.Join(words, " ")
}
