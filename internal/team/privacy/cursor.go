package privacy

import "strings"

// reach bounds how far from a name the text is read, which keeps the time linear.
const reach = 300

const (
	quotes = "\"'`"
	blanks = " \t\r"
)

// cursor reads the tokens that most languages share. A copy of it serves to look ahead.
type cursor struct {
	text    string
	at, end int
}

func (c cursor) rest() string { return c.text[c.at:c.end] }

// before returns what precedes the cursor on its line.
func (c cursor) before() string {
	line := c.text[max(c.at-reach, 0):c.at]
	return line[strings.LastIndexByte(line, '\n')+1:]
}

// sees reports whether the next byte is one of some.
func (c cursor) sees(bytes string) bool {
	return c.at < c.end && strings.IndexByte(bytes, c.text[c.at]) >= 0
}

// skip passes all bytes that are among some, and reports whether there were any.
func (c *cursor) skip(bytes string) bool {
	start := c.at
	for c.sees(bytes) {
		c.at++
	}
	return c.at > start
}

// until passes and returns all before the first of some bytes.
func (c *cursor) until(bytes string) string {
	rest := c.rest()
	if i := strings.IndexAny(rest, bytes); i >= 0 {
		rest = rest[:i]
	}
	c.at += len(rest)
	return rest
}

// take passes and returns the first of some strings that comes next, in any case.
func (c *cursor) take(options ...string) string {
	for _, option := range options {
		if rest := c.rest(); len(rest) >= len(option) && strings.EqualFold(rest[:len(option)], option) {
			c.at += len(option)
			return option
		}
	}
	return ""
}

func (c cursor) startsWith(options ...string) bool { return c.take(options...) != "" }

func (c *cursor) word() string {
	start := c.at
	for c.at < c.end && isNameByte(c.text[c.at]) {
		c.at++
	}
	return c.text[start:c.at]
}

// atLineEnd reports whether at most a comment is left of the line.
func (c cursor) atLineEnd() bool {
	spaced := c.skip(blanks)
	return c.at == len(c.text) || c.sees("\n") || spaced && c.sees("#")
}

// closesString reports whether the next quote ends a string that began earlier, as in input("Password: ").
func (c cursor) closesString() bool {
	if !c.sees(quotes) {
		return false
	}
	isOpen := strings.Count(c.before(), c.rest()[:1])%2 == 1
	c.at++
	return isOpen && (c.at == c.end || c.sees(" \t\r\n),;+]}."))
}

// quoted passes a string, with a prefix such as b or @ and with escaped or tripled quotes, and returns what it
// holds. One that is not closed ends with its line, since a title or goal may have been cut short.
func (c *cursor) quoted() (content span, found bool) {
	next := *c
	next.take("br", "rb", "u8", "r#", "b", "r", "u", "f", "n", "l", "e", "@", "$")
	escaped := next.skip(`\`)
	if !next.sees(quotes) || next.closesString() {
		return span{}, false
	}
	quote := next.rest()[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(next.rest(), triple) {
		quote = triple
	}
	next.at += len(quote)
	content.start = next.at
	for ; next.at < next.end && !strings.HasPrefix(next.rest(), quote); next.at++ {
		if len(quote) == 1 && next.sees("\r\n") {
			break
		}
		if !escaped && next.sees(`\`) && next.at+1 < next.end && next.text[next.at+1] != '\n' {
			next.at++
		}
	}
	content.end = next.at
	if escaped {
		content.end = content.start + len(strings.TrimRight(content.of(c.text), `\`))
	}
	next.take(quote)
	*c = next
	return content, true
}

// bare passes a value that has no quotes. A separator ends it only where another field follows.
func (c *cursor) bare(separators string) span {
	start := c.at
	for {
		c.until(blanks + "\n" + quotes + separators)
		next := *c
		if !next.skip(separators) {
			break
		}
		if next.word() == "" && (next.at == next.end || next.sees(blanks+"\n"+quotes)) || next.sees("=:") {
			break
		}
		c.at = next.at
	}
	if c.sees(quotes) {
		return span{start, start + len(strings.TrimRight(c.text[start:c.at], `\`))}
	}
	return span{start, c.at}
}

// line passes the rest of a line, but for a comment.
func (c *cursor) line() span {
	start := c.at
	for c.until("\n#"); c.sees("#") && !strings.HasSuffix(c.text[:c.at], " "); c.until("\n#") {
		c.at++
	}
	return span{start, start + len(strings.TrimRight(c.text[start:c.at], blanks))}
}

// fallback passes the value in ${NAME:-value}.
func (c *cursor) fallback() span {
	start := c.at
	c.until("}\n")
	return span{start, c.at}
}

// block passes the lines that are indented at least as far as the one at the cursor.
func (c *cursor) block() span {
	start, indent := c.at, c.before()
	indent = indent[:len(indent)-len(strings.TrimLeft(indent, blanks))]
	for c.until("\n"); indent != "" && c.take("\n"+indent) != ""; {
		c.until("\n")
	}
	return span{start, c.at}
}

// element passes the text of an XML element.
func (c *cursor) element() span {
	c.skip(blanks + "\n")
	closer := "<"
	if c.take("<![CDATA[") != "" {
		closer = "]]>"
	}
	content, _, _ := strings.Cut(c.rest(), closer)
	found := span{c.at, c.at + len(strings.TrimRight(content, blanks+"\n"))}
	c.at += len(content)
	c.take("]]>")
	return found
}
