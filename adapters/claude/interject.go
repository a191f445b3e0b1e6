package claude

import (
	"slices"
	"strings"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// These are the ways in which a person puts words in, other than by a prompt.

// interject adds words that were typed during a turn.
func (s step) interject(text string, occasion model.Occasion) {
	if s.thread.Subagent == "" && !s.Inherited {
		s.prompt(text, nil, occasion)
	}
}

// answers reads the result of the question tool, with any notes on the choices.
func (s step) answers() {
	annotations := s.toolResult.Get("annotations")
	for question, answer := range s.toolResult.Get("answers").Members() {
		notes := annotations.Get(string(question)).Get("notes").Str()
		s.interject(textOf(answer)+"\n"+notes, model.Occasion{Question: string(question)})
	}
}

// besideResult reads the text next to a tool's result: what the person typed as they allowed the call.
func (s step) besideResult(text string) {
	if text != "Tool loaded." && !strings.HasPrefix(text, interruption) && s.isTyped(text) {
		s.interject(text, model.Occasion{})
	}
}

// builtIn takes a note to memory, or a built-in command whose argument is the
// person's own words. It reports whether the text was one.
func (s step) builtIn(text string) bool {
	var words string
	startsWork := false
	switch {
	case s.isMeta || s.promptSource != "":
	case strings.HasPrefix(text, "<user-memory-input>"):
		words, _ = recorded.Element(text, "user-memory-input")
	case strings.HasPrefix(text, "<command-name>"):
		command, _ := recorded.Element(text, "command-name")
		arguments, _ := recorded.Element(text, "command-args")
		startsWork = command == "/goal" || command == "/plan"
		if strings.TrimSpace(arguments) != "" && (startsWork || command == "/compact" || command == "/btw") {
			words = command + " " + arguments
		}
	}
	if words == "" {
		return false
	}
	wasInTurn := s.InTurn
	s.interject(words, model.Occasion{})
	if !wasInTurn && !startsWork {
		s.endTurn(nil)
	}
	return true
}

// queue follows what is typed while the agent works. In older versions, a text that the
// running turn took in was recorded nowhere but in the queue's own operations.
type queue struct {
	// Unused is set once the file shows that its version records such texts as attachments.
	Unused  bool     `json:"unused,omitempty"`
	Waiting []string `json:"waiting,omitempty"`
	// Taken are held until the model speaks, since an attachment may yet repeat them.
	Taken []string `json:"taken,omitempty"`
}

func (q *queue) apply(operation, content string) {
	at := max(slices.Index(q.Waiting, content), 0)
	switch {
	case q.Unused:
	case operation == "enqueue" && hasMachinePrefix(content): // a notification, which may leave without a record
	case operation == "enqueue":
		q.Waiting = append(q.Waiting, content)
	case operation == "popAll": // taken back into the editor
		q.Waiting = nil
	case len(q.Waiting) == 0:
	case operation == "remove":
		q.Taken = append(q.Taken, q.Waiting[at])
		q.Waiting = slices.Delete(q.Waiting, at, at+1)
	case operation == "dequeue": // it becomes a record of its own
		q.Waiting = slices.Delete(q.Waiting, at, at+1)
	}
}

// started drops a text that has become a prompt without leaving the queue.
func (q *queue) started(prompt string) {
	isPrompt := func(text string) bool { return text == prompt }
	q.Waiting, q.Taken = slices.DeleteFunc(q.Waiting, isPrompt), slices.DeleteFunc(q.Taken, isPrompt)
}

func isBareCommand(text string) bool {
	return strings.HasPrefix(text, "/") && !strings.Contains(text, " ")
}

func (s step) deliverQueued() {
	for _, text := range s.Queue.Taken {
		if !s.Queue.Unused && !isBareCommand(text) {
			s.interject(text, model.Occasion{})
		}
	}
	s.Queue.Taken = nil
}
