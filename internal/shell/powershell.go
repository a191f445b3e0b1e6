package shell

import (
	"regexp"
	"strings"
	"sync"
)

// powerShellToken matches what comes next in a line. Its groups are: what
// is skipped (space, comments, redirections), what ends a command, and a word.
var powerShellToken = sync.OnceValue(func() *regexp.Regexp {
	const (
		skipped = `[ \t\r]+|` + "`" + `\r?\n|<#.*?#>|#[^\n]*|[\d*]?>>?(?:&\d|[ \t]*[^\s;|&(){}]+)`
		ends    = `[;|&(){}\n]|[$@]\(`
		word    = `@'\r?\n.*?\n'@|@"\r?\n.*?\n"@|(?:` + quotedPart + `|@\{\d+\}` + "|`.|[^\\s;|&(){}<>'\"`])+"
	)
	return regexp.MustCompile(`(?s)^(?:(` + skipped + `)|(` + ends + `)|(` + word + `))`)
})

const quotedPart = "'[^']*'|\"(?:`.|[^\"`])*\""

// powerShellCommands returns the unquoted words of each command in a line, with
// slashes for backslashes. What only Bash allows, such as a here-document, is not valid.
func powerShellCommands(line string) (commands [][]string, valid bool) {
	var words []string
	for line += "\n"; line != ""; {
		token := powerShellToken().FindStringSubmatch(line)
		switch {
		case token == nil || token[3] == `\`: // the latter continues a line of Bash
			return nil, false
		case token[2] != "" && words != nil:
			commands, words = append(commands, words), nil
		case token[3] != "":
			words = append(words, unquote(token[3]))
		}
		line = line[len(token[0]):]
	}
	return commands, true
}

func unquote(word string) string {
	var plain strings.Builder
	var quote rune
	for _, r := range word {
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case r == '\\':
			plain.WriteByte('/')
		case r != '`' || quote == '\'':
			plain.WriteRune(r)
		}
	}
	return plain.String()
}
