package privacy

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"agentsync/internal/model"
)

func hasDigit(s string) bool { return strings.ContainsFunc(s, unicode.IsDigit) }

// looksRandom is false for a name made of words, such as sk-learn-compatible-estimator.
func looksRandom(secret string) bool { return hasDigit(secret) || capitals(secret)*4 > len(secret) }

func capitals(s string) (count int) {
	for _, r := range s {
		if unicode.IsUpper(r) {
			count++
		}
	}
	return count
}

// isLiteral is false for what stands in for a secret, such as $PASSWORD or <token>.
func isLiteral(secret string) bool {
	return strings.Trim(secret, "*x.…•") != "" && !strings.HasPrefix(secret, model.Mask) &&
		!standIn().MatchString(secret)
}

var (
	// standIn matches a variable, a verb of printf, a template's tag or a placeholder.
	standIn = lazyPattern(`^(?:[$%][{(]|#\{|\$\D*$|\$[A-Z_][A-Z\d_]*\W*$|%[A-Z_]+%$|%[a-z_]+%$` +
		`|%[svq]\W*$|\{[{%]|<[%?]|[<{\[](?:.*[>}\]]\W*|[\w.-]*[,:]?)$|(?i:your[ _-]\D*$))`)
	// technical matches the ordinary words that have digits.
	technical = lazyPattern(`(?i)base(?:32|58|64)|b64|sha-?(?:1|224|256|384|512)|md5|utf-?\d+|oauth\d` +
		`|argon2|pbkdf2|aes-?\d+|x509|ed25519|pkcs\d+|[hre]s(?:256|384|512)` +
		`|\b(?:u?int|float|[iuf])(?:8|16|32|64|128)\b|\bv\d\d?(?:\.\d+)*\b|\b0x[\da-f]{1,8}u?l?\b`)
	// number matches a count or a version.
	number = lazyPattern(`^[\d_.]{1,5}\W*$|^\d{1,4}(?:_?000)+\W*$|^[~^<>=v]*\d+(?:\.[\dx]+)+(?:-[\w.]+)?\W*$`)
	// code matches a call, an index, a generic type or a selector.
	code = lazyPattern(`^\[\d*\]\w+\W*$|^[*&!(\[\]@:]*[A-Za-z_][\w-]*[?!]?(?:[(\[<{]|(?:\.|::|->)[A-Za-z_$])` +
		`[\w.:,;()\[\]<>{}*&!?$=+/|-]*$`)
	// reference matches the name of a variable, a file or an address.
	reference = lazyPattern(`^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$|^\w+://|^[\w.+-]+@[\w-]+\.[a-z]{2,}$` +
		`|^[\w./-]+\.(?:pem|key|crt|json|txt|ya?ml|html|[jt]s|py|go)$`)
)

// lazyPattern puts off compiling, which a hook would otherwise pay for at each start.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// isSecret judges a value that the syntax ties to the name.
func (n name) isSecret(value string, b bond, quoted bool) bool {
	switch {
	case len(value) < 4 || n.kind == key && !n.isKey(value) || !isLiteral(value) || n.isLabel(value):
		return false
	case quoted && b != near:
		return n.kind != token || isToken(value)
	case isPath(value) || number().MatchString(value) || !quoted && isCode(value, b):
		return false
	case b == near:
		return n.standsOut(value)
	case b == setting:
		return !slices.Contains(commonWords, strings.ToLower(strings.TrimRight(value, ".,;)")))
	case n.kind == token && len(value) < 8 && !strings.ContainsFunc(value, unicode.IsLetter): // a count
		return false
	}
	return isNoIdentifier(value)
}

// standsOut reports whether a value looks like a secret by itself.
func (n name) standsOut(value string) bool {
	isLong := len(value) >= 8 && (n.kind == password || scrambles(value) > 0)
	return (isLong || len(value) >= 6 && n.kind == password && scrambles(value) > 0) &&
		isMixed(value) && !strings.ContainsAny(value, " \t") && !reference().MatchString(value)
}

// isSecretAnywhere judges a value that only shares a line with the name. A commit's id or a hash often does.
func (n name) isSecretAnywhere(value string) bool {
	if !hasDigit(value) || strings.ContainsAny(value, `=:/\.,;()[]{}<>$&|?`) || value[0] == '-' {
		return false
	}
	isHash := strings.Trim(strings.ToLower(value), "0123456789abcdefx-") == "" || strings.HasPrefix(value, "sha")
	isWord := n.kind == password && digitInWord().MatchString(withoutTerms(value))
	return (isWord || scrambles(value) >= 3) && !isHash && n.isSecret(value, near, true)
}

// digitInWord is as in passw0rd, and not as in X25519Key.
var digitInWord = lazyPattern(`[A-Za-z]\d[a-z]|^\d[a-z]{3}`)

// isToken tells a string that grants access from a lexer's token.
func isToken(value string) bool {
	if strings.Contains(value, " ") {
		return len(value) >= 20 && hasDigit(value) && symbols(value) > 4
	}
	return (len(value) >= 16 || len(value) >= 8 && hasDigit(value)) && !number().MatchString(value)
}

// isNoIdentifier tells a bare secret from the name of a variable or type.
func isNoIdentifier(value string) bool {
	inner := strings.Trim(value, "!@#$%^&*,;()[]{}")
	return len(value) >= 6 && hasDigit(withoutTerms(value)) ||
		len(inner) >= 8 && capitals(inner) > 0 && strings.ContainsAny(inner, "!@#%^") ||
		len(value) >= 20 && capitals(value)*4 > len(value) && !reference().MatchString(value) && !isTelling(value)
}

func isTelling(word string) bool { return kindOf(partsOf(word)) >= token }

// symbols counts the kinds of punctuation in a text.
func symbols(s string) (count int) {
	for _, symbol := range `!@#$%^&*~|<>{}[];+=` {
		if strings.ContainsRune(s, symbol) {
			count++
		}
	}
	return count
}

// isPassword is true only for the names of what people choose, and so may be plain words.
func (n name) isPassword() bool {
	return n.kind == password && strings.Contains(n.parts[len(n.parts)-1], "pass")
}

var (
	// promptWords mark a text for people, such as "Enter your password".
	promptWords = strings.Fields("enter your forgot required invalid incorrect wrong must confirm reset missing")
	// dummyWords mark a stand-in, such as "test key".
	dummyWords = strings.Fields("test dummy fake example sample")
)

// isLabel reports whether a value only repeats its name, is a prompt for it, or says that it is a dummy of it.
func (n name) isLabel(value string) bool {
	if hasDigit(value) || symbols(strings.TrimRight(value, "]};")) > 0 {
		return false
	}
	words := partsOf(value)
	has := func(some []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(some, word) })
	}
	last := n.parts[len(n.parts)-1]
	isPrompt := strings.Contains(value, " ") && slices.Contains(words, last) &&
		(has(promptWords) || strings.HasSuffix(value, ": "))
	isDummy := len(words) > 1 && words[len(words)-1] == last && slices.Contains(dummyWords, words[len(words)-2])
	isName := slices.Equal(words, n.parts[max(len(n.parts)-max(len(words), 2), 0):])
	return isPrompt || isDummy || isName
}

func withoutTerms(s string) string {
	if !hasDigit(s) {
		return s
	}
	return technical().ReplaceAllString(s, "_")
}

func isMixed(s string) bool {
	return strings.ContainsFunc(s, unicode.IsLetter) && hasDigit(withoutTerms(s))
}

// scrambles counts the digits that a letter follows, which is rare in a name and usual in a random string.
func scrambles(s string) (count int) {
	s = withoutTerms(s)
	for i := 1; i < len(s); i++ {
		if isDigit(s[i-1]) && isLetter(s[i]) {
			count++
		}
	}
	return count
}

// isCode tells hash(input) and config.password from a password with a bracket or a dot in it.
func isCode(value string, b bond) bool {
	if !code().MatchString(value) || !bracketsMatch(value) {
		return false
	}
	value = strings.TrimRight(value, ".")
	last := value[strings.LastIndexAny(value, ".:>([<{")+1:]
	switch {
	case b == near && !isAlphanumeric(value[0]): // a pointer, after its type
		return true
	case last == "" || strings.ContainsAny(last[len(last)-1:], ")]}>,;"):
		return scrambles(value) < 2 && symbols(value) < 5
	case isTelling(last):
		return true
	case isUpper(value[0]) && hasDigit(withoutTerms(value[:strings.IndexAny(value, ".:-([<{")])) && len(value) >= 8: // Blu3.Heron
		return false
	}
	isSelector := b != setting && !strings.Contains(strings.ReplaceAll(value, "->", "."), "-")
	return scrambles(value) == 0 && symbols(value) < 3 && (isSelector || strings.ContainsAny(value, "([<{"))
}

// bracketsMatch allows for brackets that open before a text or close after it.
func bracketsMatch(s string) bool {
	var open []int
	for _, r := range s {
		if i := strings.IndexRune("([{", r); i >= 0 {
			open = append(open, i)
		} else if i := strings.IndexRune(")]}", r); i >= 0 && len(open) > 0 {
			if open[len(open)-1] != i {
				return false
			}
			open = open[:len(open)-1]
		}
	}
	return true
}

// isPath is false for base64 that begins with a slash.
func isPath(secret string) bool {
	return strings.HasPrefix(strings.TrimLeft(secret, "~."), "/") &&
		(len(secret) < 30 || strings.Contains(secret, ".") || !hasDigit(secret) || capitals(secret) < 6)
}

// isKey tells a key from the name of one, such as CACHE_KEY = "user_profile_v2_list".
func (n name) isKey(secret string) bool {
	if i := strings.IndexAny(secret, " .:("); i >= 0 && !isPath(secret) {
		secret = secret[:i]
	}
	if len(secret) < 16 || isPath(secret) || !n.isVariable() && scrambles(secret) < 2 {
		return false
	}
	parts := strings.Split(strings.ReplaceAll(secret, "-", "_"), "_")
	return slices.ContainsFunc(parts, func(part string) bool { return len(part) >= 12 && hasDigit(withoutTerms(part)) })
}

// isChosen tells a password from the port, path or name that another program takes after -p.
func isChosen(secret string) bool {
	return isLiteral(secret) && isMixed(secret) && !strings.ContainsAny(secret, ":/")
}

// isNoPort tells a password with a slash from http://host:8080/users/@me.
func isNoPort(secret string) bool {
	port, _, _ := strings.Cut(secret, "/")
	return isLiteral(secret) && strings.Trim(port, "0123456789") != "" && !strings.ContainsAny(port, "]$%{")
}

// commonWords are those of a sentence or a statement, and no password's.
var commonWords = strings.Fields("a an the to of is if or and not for in as from with this that " +
	"new await yield true false null none nil flag option argument")

// isPhrase tells a password of plain words from a sentence, a statement and a type.
func isPhrase(s string) bool {
	words := strings.Fields(strings.ToLower(s))
	return len(s) >= 6 && len(words) <= 6 && !slices.ContainsFunc(words, func(word string) bool {
		return strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789") != "" ||
			slices.Contains(commonWords, word) || isDescription(word)
	}) && !strings.ContainsAny(s, "._(=")
}

// descriptions are what a type, a rule or a variable has in its name when it stands where a password could.
var descriptions = strings.Fields("pass pw secret hash string bytes boolean object unknown undefined " +
	"required optional hidden invalid missing incorrect input value default")

func isDescription(word string) bool {
	word = strings.ToLower(word)
	return slices.ContainsFunc(descriptions, func(part string) bool { return strings.Contains(word, part) })
}
