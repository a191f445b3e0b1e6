package handoff

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// These are the sections that say what the work is, and how the person wants it done.

// goAhead holds the words of prompts that only tell an agent to proceed.
var goAhead = strings.Fields(`continue go on ahead proceed resume carry keep going yes y yeah yep yup ok okay sure please
	do it that the this work next thanks thank you hi hello hey lets let s from where left off we good great
	继续 好 好的 是 是的 可以 你好`)

func saysSomething(prompt string) bool {
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(prompt, isBreak) {
		if !slices.Contains(goAhead, strings.ToLower(word)) {
			return true
		}
	}
	return false
}

// request finds the first round that asks for something.
func (p Part) request() (model.Round, bool) {
	if len(p.Transcript) > 0 && p.Transcript[0].Number == 1 {
		for _, round := range p.standing() {
			// A command without words that got no reply was a slip.
			isSlip := round.Reply == "" && strings.HasPrefix(round.Prompt, "/") && !strings.Contains(round.Prompt, " ")
			if saysSomething(round.Prompt) && !isSlip {
				return round, true
			}
		}
	}
	return model.Round{}, false
}

// goalEntries starts with the latest statement of the whole work, since a small budget keeps only one.
func (w Work) goalEntries() (entries []entry) {
	say := func(label, words string) {
		if strings.TrimSpace(words) != "" {
			entries = append(entries, graded(1000, 160, func(limit int) string { return quote(label+":", words, limit) }))
		}
	}
	if w.Goal != "" {
		entries = append(entries, graded(model.MaxGoal, 400, func(limit int) string { return quote("The task:", w.Goal, limit) }))
	}
	part, round, restated := w.latestWith(func(r model.Round) bool { return r.Plan != "" || r.Compaction != "" })
	if round.Plan != "" {
		say("The plan approved"+w.at(part, round), planTitle(round.Plan))
	} else if restated {
		say("As the agent summed it up"+w.at(part, round), intent(round.Compaction))
	}
	for i, part := range w.Parts {
		if len(entries) > 0 && i > 0 && i == len(w.Parts)-1 && len(part.Transcript) == 1 {
			break // its only prompt is the last request
		}
		first, found := part.request()
		label := "The user" + w.of(part)
		if len(entries) > 0 && restated || len(part.Transcript) > longSession {
			label += ", at the start"
		}
		switch {
		case found && asked(first) != first.Prompt && first.Plan == round.Plan: // it is that plan
		case found:
			say(label, asked(first))
		case saysSomething(part.Goal):
			say(label, part.Goal)
		case part.Summary.ByModel:
			say("A model's summary"+w.of(part), part.Summary.Goal)
		case saysSomething(part.Summary.Goal):
			say(label, part.Summary.Goal)
		}
	}
	if len(w.Parts) == 0 {
		return entries
	}
	latest := w.latest()
	if !strings.HasPrefix(latest.Preview, strings.TrimRight(latest.Title, ".…")) || len(entries) == 0 {
		say("Its title"+w.of(latest), latest.Title)
	}
	return entries
}

// longSession is the number of rounds after which the first request may well be done with.
const longSession = 5

func (w Work) latestWith(test func(model.Round) bool) (Part, model.Round, bool) {
	for part, round := range w.latestFirst() {
		if test(round) {
			return part, round, true
		}
	}
	return Part{}, model.Round{}, false
}

// at dates something by its round.
func (w Work) at(part Part, round model.Round) string {
	return fmt.Sprintf(" in round %d%s", round.Number, w.of(part))
}

func planTitle(plan string) string {
	title, _, _ := strings.Cut(strings.TrimSpace(plan), "\n")
	return strings.TrimLeft(title, "# ")
}

func (w Work) planEntries() []entry {
	part, round, found := w.latestWith(func(r model.Round) bool { return r.Plan != "" })
	if !found {
		return nil
	}
	label := "Approved" + w.at(part, round) + "; later rounds may have done or changed it:"
	return []entry{graded(2000, 600, func(limit int) string { return quote(label, outline(round.Plan, limit), limit) })}
}

func (w Work) compactionEntries() []entry {
	part, round, found := w.latestWith(func(r model.Round) bool { return r.Compaction != "" })
	if !found {
		return nil
	}
	label := "Written by the agent" + w.at(part, round) + ", of all before that:"
	return []entry{graded(2000, 700, func(limit int) string { return quote(label, gist(round.Compaction, limit), limit) })}
}

var (
	markdownHeading = regexp.MustCompile(`(?m)^#{1,4} .*$`)
	heading         = regexp.MustCompile(`(?m)^(#{1,4} .*|\d\. \**[A-Z][\w ,/]{3,40}\**:.*|\s*<[a-z_]+>)$`)
	// forward matches the headings under which agents sum up the aim and what is left.
	forward = regexp.MustCompile(`(?i)intent|goal|objective|pending|current work|next step|remaining|task_state|constraint`)
	code    = regexp.MustCompile("(?s)```.*?```\n?")
)

// chapters splits a document before each heading, and leaves out its code.
// Numbered lines are headings only where there are few in Markdown.
func chapters(document string) (all []string) {
	document = code.ReplaceAllString(document, "")
	headings := markdownHeading.FindAllStringIndex(document, -1)
	if len(headings) < 3 {
		headings = heading.FindAllStringIndex(document, -1)
	}
	from := 0
	for _, at := range append(headings, []int{len(document)}) {
		if chapter := strings.TrimSpace(document[from:at[0]]); chapter != "" {
			all = append(all, chapter)
		}
		from = at[0]
	}
	return all
}

// outline shortens a plan so that all its steps are left: first the code goes, then the end of each chapter.
func outline(plan string, limit int) string {
	if len(plan) <= limit {
		return plan
	}
	return share(chapters(plan), limit)
}

// gist shortens a compaction's summary to the aim and what is left to do.
func gist(summary string, limit int) string {
	if len(summary) <= limit {
		return summary
	}
	all := chapters(summary)
	wanted := model.Filter(all, looksForward)
	if len(wanted) == 0 {
		wanted = all
	}
	return share(wanted, limit)
}

// intent is the start of what a compaction's summary says that the work is for; "" if no heading tells.
func intent(summary string) string {
	for _, chapter := range chapters(summary) {
		if title, body, _ := strings.Cut(chapter, "\n"); heading.MatchString(title) && looksForward(chapter) {
			_, besideTitle, _ := strings.Cut(title, ":")
			return text.Line(strings.Trim(besideTitle+" "+body, "* \n"), 300)
		}
	}
	return ""
}

func looksForward(chapter string) bool { return forward.MatchString(planTitle(chapter)) }

// passages is what steers in a round. An answer to the agent's question is a decision, whatever its words.
func passages(round model.Round) []index.Passage {
	found := index.SteeringIn(asked(round))
	if round.Question == "" {
		return found
	}
	answer := index.Passage{Kind: index.Correction, Text: round.Prompt}
	for _, passage := range found {
		answer.Kind = max(answer.Kind, passage.Kind)
	}
	return []index.Passage{answer}
}

func isQuotedWhole(round model.Round) bool {
	found := passages(round)
	return len(found) == 1 && found[0].Text == strings.TrimSpace(round.Prompt)
}

// steeringEntries quotes the person's rules and corrections once each, the latest first.
// It passes over a short request that stands whole as the goal or as the last one.
func (w Work) steeringEntries() map[index.SteeringKind][]entry {
	entries, seen, isLast := map[index.SteeringKind][]entry{}, map[string]bool{}, true
	for _, part := range slices.Backward(w.Parts) {
		goal, _ := part.request()
		for _, round := range slices.Backward(part.standing()) {
			standsWhole := (isLast || round.Number == goal.Number) && len(round.Prompt) <= 240
			isLast = false
			for _, passage := range slices.Backward(passages(round)) {
				if standsWhole || seen[round.Question+passage.Text] {
					continue
				}
				seen[round.Question+passage.Text] = true
				entries[passage.Kind] = append(entries[passage.Kind], graded(600, 240, func(limit int) string {
					label := fmt.Sprintf("- Round %d%s%s:", round.Number, w.of(part), occasion(part, round, min(limit, 240)/4))
					return quote(label, passage.Text, limit)
				}))
			}
		}
	}
	return entries
}
