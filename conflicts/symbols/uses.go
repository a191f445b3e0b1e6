package symbols

import "strings"

func scanUses(lang *language, src string) []Use {
	code, _ := lex(lang, src, false)
	var found []Use
	for i, t := range code {
		if t.class != word || t.text == "_" {
			continue
		}
		// After a dot, a keyword is a name like any other.
		if by := qualifier(code[:i]); by != "" || !lang.keywords[t.text] {
			found = append(found, Use{Line: t.line, Name: bareName(t.text), Qualifier: by})
		}
	}
	return found
}

func qualifier(before []lexeme) string {
	if len(before) == 0 {
		return ""
	}
	switch link := before[len(before)-1]; link.text {
	case ".", "::", "?.", "&.":
	case "->":
		if link.spaced && !link.first {
			return "" // a result type or a lambda
		}
	default:
		return ""
	}
	if n := len(before) - 2; n >= 0 && before[n].class == word {
		return bareName(before[n].text)
	}
	return "?"
}

func bareName(text string) string {
	if name := strings.TrimPrefix(strings.Trim(text, "`"), "$"); name != "" {
		return name
	}
	return text
}
