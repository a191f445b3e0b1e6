package privacy

import (
	"slices"
	"strings"
)

// kind says how much a name tells about its value. The less it tells, the more the value must look like a secret.
type kind int

const (
	noSecret kind = iota
	key           // also a map's or a cache's, so its value must look random
	several       // a list or table, which also holds names, so each value must look like a secret
	token         // also a lexer's, so its value must be long or have a digit
	password      // any literal
)

// nameCues are the strings of which each telling name has one.
var nameCues = strings.Fields("pass pw psk secret token key credential auth salt identified securestring")

var (
	// passwordEndings may be joined to another word, as in PGPASSWORD.
	passwordEndings = strings.Fields(
		"password passwords passwd passphrase passcode pwd secret requirepass storepass keypass dbpass rootpw bindpw basicauth securestring")
	// secretKeys and publicKeys say what a key is for, as in API_KEY.
	secretKeys = strings.Fields("api access secret private account signing encryption license master client app auth")
	publicKeys = strings.Fields("public pub cache idempotency websocket")
	// variants follow a name and leave its meaning alone, as in SECRET_KEY_BASE.
	variants = strings.Fields("base data value prod production staging dev live plain stdin b") // b is b64
	// properties follow a name and turn it into something about a secret, as in token_id.
	properties = strings.Fields("id ids name hash digest sha checksum fingerprint arn address type file path url uri")
)

// name is a word that may tell of a secret, such as DB_PASSWORD, apiKey or --token.
type name struct {
	span
	text  string
	parts []string // in lower case, without digits
	kind  kind
}

func isNameByte(b byte) bool { return isAlphanumeric(b) || b == '_' || b == '-' || b == '.' }

// nameAround returns the word that has the byte at an offset.
func nameAround(s string, at int) name {
	const longest = 100
	start, end := at, at
	for start > max(at-longest, 0) && isNameByte(s[start-1]) {
		start--
	}
	for end < len(s) && isNameByte(s[end]) {
		end++
	}
	if start > 0 && start < at && s[start-1] == '\\' { // the n of an escaped line break
		start++
	}
	n := name{span: span{start, end}, text: s[start:end]}
	if end-at <= longest && s[end-1] != '.' {
		n.parts = partsOf(n.text)
		if strings.EqualFold(n.text, "key") && start > 0 && s[start-1] == ' ' { // as in "API key"
			before := partsOf(s[max(start-longest, 0):start])
			if last := len(before) - 1; last >= 0 && slices.Contains(secretKeys, before[last]) {
				n.parts = []string{before[last], "key"}
			}
		}
		n.kind = kindOf(n.parts)
	}
	return n
}

// partsOf splits snake_case, kebab-case and camelCase into their words.
func partsOf(s string) (parts []string) {
	for i := 0; i < len(s); i++ {
		if !isLetter(s[i]) {
			continue
		}
		start := i
		for ; i+1 < len(s) && isLetter(s[i+1]); i++ {
			if isUpper(s[i+1]) && (isLower(s[i]) || i+2 < len(s) && isLower(s[i+2])) {
				break
			}
		}
		parts = append(parts, strings.ToLower(s[start:i+1]))
	}
	return parts
}

func kindOf(parts []string) kind {
	for len(parts) > 1 && slices.Contains(variants, parts[len(parts)-1]) {
		parts = parts[:len(parts)-1]
	}
	if len(parts) == 0 || slices.Contains(properties, parts[len(parts)-1]) {
		return noSecret
	}
	if k := kindOfEnding(parts); k != noSecret {
		return k
	}
	for end := 1; end < len(parts); end++ { // as in API_KEY_BILLING
		if kindOfEnding(parts[:end]) >= token {
			return key
		}
	}
	return noSecret
}

func kindOfEnding(parts []string) kind {
	last, lastTwo := parts[len(parts)-1], strings.Join(parts[max(len(parts)-2, 0):], "")
	for _, variant := range []string{"base", "data", "value", "prod"} { // joined, as in KEYDATA
		lastTwo = strings.TrimSuffix(lastTwo, variant)
	}
	owner, isKey := strings.CutSuffix(lastTwo, "key")
	switch {
	case last == "pass", last == "pw", last == "psk", lastTwo == "identified", endsInAny(lastTwo, passwordEndings),
		isKey && endsInAny(owner, secretKeys):
		return password
	case last == "auth", last == "salt", endsInAny(lastTwo, []string{"token", "credential", "credentials"}):
		return token
	case last == "secrets", last == "keys" && endsInAny(strings.TrimSuffix(lastTwo, "keys"), secretKeys):
		return several
	case isKey && owner != "" && !endsInAny(owner, publicKeys):
		return key
	}
	return noSecret
}

func endsInAny(s string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(s, ending) })
}

func (n name) isFlag() bool { return n.text[0] == '-' }

// isVariable reports whether the name is written as a variable of the environment is.
func (n name) isVariable() bool { return n.text == strings.ToUpper(n.text) }

// isWord reports whether the name could be a word in a sentence.
func (n name) isWord() bool { return len(partsOf(n.text)) == 1 && !n.isFlag() && !n.isVariable() }

func isLower(b byte) bool        { return 'a' <= b && b <= 'z' }
func isUpper(b byte) bool        { return 'A' <= b && b <= 'Z' }
func isDigit(b byte) bool        { return '0' <= b && b <= '9' }
func isLetter(b byte) bool       { return isLower(b) || isUpper(b) }
func isAlphanumeric(b byte) bool { return isLetter(b) || isDigit(b) }
