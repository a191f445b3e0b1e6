package index

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// SteeringKind is how a passage steers.
type SteeringKind int

// The kinds, the more lasting one last.
const (
	none       SteeringKind = iota
	Correction              // changes what was asked for or done before
	Rule                    // holds from then on
)

// Passage is a person's words, unchanged.
type Passage struct {
	Kind SteeringKind
	Text string
}

// cue lists phrases, in lower case and without apostrophes.
type cue struct {
	kind     SteeringKind
	opening  []string // count at the start of a clause
	anywhere []string
}

func phrases(list string) []string { return strings.Split(list, ",") }

var cues = []cue{
	{Rule,
		phrases("never ,always ,dont ,do not ,avoid ,stop using ,stop doing ,stop adding ,stop changing ," +
			"only use ,only change ,only touch ,only edit ,make sure ,remember ,important ,no more ," +
			"nie ,niemals ,immer ,nunca ,siempre ,sempre ,jamais ,toujours ,никогда ,всегда ,не ,别"),
		phrases(" must , mustnt , should never , should always , should not , from now on , dont ever ," +
			" dont want , do not want , and dont , not allowed , without changing , under no ," +
			" off limits ,不要,不能,不许,不准,禁止,必须,务必,一律,永远,千万,しないで,必ず")},
	{Correction,
		phrases("nope ,wait ,actually ,forget ,undo ,revert ,scrap ,scratch that ,wrong ,lets not ,nevermind ,不对,等等"),
		phrases(" instead , rather than , id rather , i meant , i prefer , changed my mind , second thought , never mind ," +
			" thats wrong , thats not , not what i , after all , switch to ,改用,改成,改为,算了,而不是")},
}

// harmless are the phrases that only sound like a cue.
var harmless = strings.NewReplacer(" no problem ", " ", " no worries ", " ", " not sure ", " ", " no idea ", " ",
	" dont know ", " ", " dont worry ", " ", " wait for ", " ", " never mind ", " nevermind ")

// fillers may come before the words that open a clause.
var fillers = strings.Fields("please and but so also oh ok okay hmm just yes yeah then now")

const (
	// shortPrompt is the length up to which a prompt is quoted whole, so that a rule keeps its reason.
	shortPrompt = 240
	// longestSentence and longestEnd keep pasted logs and documents from passing for rules.
	longestSentence = 400
	longestEnd      = 1500
)

// SteeringIn returns the passages of a prompt that steer, in order.
func SteeringIn(prompt string) (found []Passage) {
	prompt = strings.TrimSpace(prompt)
	strongest := none
	isShort := utf8.RuneCountInString(prompt) <= shortPrompt
	for _, sentence := range Statements(ends(prompt)) {
		if kind := kindOf(sentence, isShort); kind != none {
			found, strongest = append(found, Passage{kind, sentence}), max(strongest, kind)
		}
	}
	if len(found) > 0 && isShort {
		return []Passage{{strongest, prompt}}
	}
	return found
}

// ends leaves out the whole lines in the middle of a long text: people type before and after what they paste.
func ends(prompt string) string {
	if len(prompt) <= 2*longestEnd {
		return prompt
	}
	head, tail := prompt[:longestEnd], prompt[len(prompt)-longestEnd:]
	head, tail = head[:strings.LastIndexAny(head, "\n.")+1], tail[strings.IndexAny(tail, "\n.")+1:]
	if strings.Count(prompt[len(head):len(prompt)-len(tail)], "```")%2 == 1 {
		head += "```"
	}
	return head + "\n" + tail
}

var (
	// addressed matches the words that set a person's request apart from pasted prose.
	addressed = regexp.MustCompile(` (i|id|we|you|lets|please|use|must) |[^\x00-\x7f]`)
	// pasted matches a line of a quote, a diff, a table or a log.
	pasted = regexp.MustCompile(`^[>+|]|// |\d\d:\d\d:\d\d|\.\w+:\d+:`)
	// refusal matches a sentence that starts by saying no, as "No matches found" does not.
	refusal = regexp.MustCompile(`^((oh |ok |okay )?no(,| (i|we|you|wait|don'?t|let'?s|that|this|it)\b)|not (that|this|like|what))`)
)

func kindOf(sentence string, isShort bool) SteeringKind {
	if len(sentence) > longestSentence {
		return none
	}
	kind := cueIn(strings.ToLower(sentence), isShort)
	if kind == none || pasted.MatchString(sentence) {
		return none
	}
	return kind
}

// cueIn trusts a phrase in the middle of a sentence only in a short prompt, or if the sentence speaks to someone.
func cueIn(sentence string, isShort bool) SteeringKind {
	var openings []string
	whole := ""
	for clause := range strings.FieldsFuncSeq(sentence, endsClause) {
		words := harmless.Replace(" " + strings.Join(wordsOf(clause), " ") + " ")
		whole += words
		openings = append(openings, withoutFillers(words))
	}
	opens := func(phrase string) bool {
		return slices.ContainsFunc(openings, func(clause string) bool { return strings.HasPrefix(clause, phrase) })
	}
	holds := func(phrase string) bool { return strings.Contains(whole, phrase) }
	for _, c := range cues {
		isWithin := slices.ContainsFunc(c.anywhere, holds) && (isShort || addressed.MatchString(whole))
		if isWithin || slices.ContainsFunc(c.opening, opens) {
			return c.kind
		}
	}
	switch {
	case !holds(" no"):
		return none
	case refusal.MatchString(sentence):
		return Correction
	case strings.HasPrefix(whole, " no ") && len(strings.Fields(whole)) > 1 && len(strings.Fields(whole)) <= 4:
		return Rule // "No pickle."
	}
	return none
}

func endsClause(r rune) bool { return strings.ContainsRune(",;，；(", r) }

var apostrophes = strings.NewReplacer("'", "", "’", "")

func wordsOf(clause string) []string {
	return strings.FieldsFunc(apostrophes.Replace(clause), func(r rune) bool { return !unicode.IsLetter(r) })
}

func withoutFillers(words string) string {
	for {
		first, rest, found := strings.Cut(strings.TrimLeft(words, " "), " ")
		if !found || !slices.Contains(fillers, first) {
			return strings.TrimLeft(words, " ")
		}
		words = rest
	}
}

var sentenceEnds = strings.NewReplacer(". ", ".\n", "! ", "!\n", "? ", "?\n", "。", "。\n", "！", "！\n", "？", "？\n")

// Statements returns the sentences of a text, without its questions and code.
func Statements(words string) (found []string) {
	for i, prose := range strings.Split(words, "```") {
		if i%2 == 1 {
			continue
		}
		for sentence := range strings.Lines(sentenceEnds.Replace(prose)) {
			sentence = strings.TrimSpace(sentence)
			if sentence != "" && !strings.HasSuffix(sentence, "?") && !strings.HasSuffix(sentence, "？") {
				found = append(found, sentence)
			}
		}
	}
	return found
}
