package claude

import (
	"hash/crc32"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

const interruption = "[Request interrupted by user"

// Records without a promptSource are told from prompts by how they start.
var machinePrefixes = []string{
	"<bash-input>", "<bash-stdout>", "<bash-stderr>", "<command-name>", "<local-command-", "<task-notification>",
	"<agent-notification>", "<user-prompt-submit-hook>", "<teammate-message", "Stop hook feedback:",
	"Operation stopped by hook:",
	"Caveat: The messages below were generated", summaryOpening,
}

const summaryOpening = "This session is being continued from a previous conversation"

// user reads a record of the role "user", which a person seldom wrote.
func (s step) user() {
	content := s.message.content
	isResult := false
	for block := range content.Items() {
		if block.Get("type").Is("tool_result") {
			isResult = true
			s.finishCall(block)
		}
	}
	text := textOf(content)
	if isResult {
		s.notified(text)
		s.besideResult(text)
		return
	}
	s.Understood = s.Understood || text != ""
	s.showBeside(text)
	switch {
	case s.isSummary, s.promptSource == "" && strings.HasPrefix(text, summaryOpening):
		s.add(model.Entry{Kind: model.EntryCompaction, Text: summary(text), KeepsTail: s.KeepsTail})
	case s.promptSource == "" && strings.HasPrefix(text, interruption):
		s.abandonCalls()
		s.endTurn(&model.Stop{Kind: model.StopInterrupted})
	case s.builtIn(text):
	case s.isTyped(text):
		s.abandonCalls()
		s.startRound(content)
	default:
		s.notified(text)
		s.addIfInjected(text)
	}
}

func (s step) isTyped(text string) bool {
	switch {
	case s.isMeta || s.thread.Subagent != "" || s.promptSource == "system" || s.origin != "" && s.origin != "human":
		return false
	case s.promptSource != "":
		return true
	default:
		return !hasMachinePrefix(text)
	}
}

func hasMachinePrefix(text string) bool {
	text = strings.TrimSpace(text)
	return slices.ContainsFunc(machinePrefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// attached reads hook context, files that the model was given, or a prompt typed during a turn, which has no user record.
func (s step) attached() {
	a := s.attachment
	if a.Get("type").Is("hook_additional_context") {
		s.addIfMarked(a.Get("content"))
		return
	}
	if where, givesFiles := attachedPaths[a.Get("type").Str()]; givesFiles {
		if paths := recorded.Strings(gjson.GetBytes(a.Raw(), where).Array()); paths != nil {
			s.show(model.Shown{Paths: paths})
		}
		return
	}
	content, mode := a.Get("prompt"), a.Get("commandMode").Str()
	s.origin, s.isMeta = a.Get("origin").Get("kind").Str(), a.Get("isMeta").Bool()
	if text := textOf(content); (mode == "prompt" || mode == "") && s.isTyped(text) {
		s.Queue.Unused = true
		s.prompt(textOf(content), images(content), model.Occasion{})
	} else {
		s.notified(text)
		s.addIfInjected(text)
	}
}

// planOpening starts the prompt with which a plan that the person approved begins in a fresh context.
const planOpening = "Implement the following plan:"

// startRound takes a prompt that was typed between turns.
func (s step) startRound(content storefile.Value) {
	text := textOf(content)
	s.Queue.started(text)
	s.takeBack()
	if s.prompt(text, images(content), model.Occasion{}) {
		s.Turns[len(s.Turns)-1] = checksum(s.parent)
	}
	if plan, isPlan := strings.CutPrefix(text, planOpening); isPlan {
		plan, _, _ = strings.Cut(plan, "If you need specific details from before exiting plan mode")
		s.addPlan(plan)
	}
}

// prompt reports whether the text held any words of the person's.
func (s step) prompt(text string, pictures []model.Image, occasion model.Occasion) (typed bool) {
	entries := recorded.Prompt(cleanPrompt(text), pictures, occasion)
	if len(entries) == 0 {
		return false
	}
	s.Understood, s.InTurn = true, true
	s.Inherited = s.isCopy()
	for _, entry := range entries {
		s.add(entry)
	}
	if entries[0].Kind != model.EntryPrompt || s.Inherited {
		return false
	}
	s.Turns = append(s.Turns[max(len(s.Turns)-mostTurns+1, 0):], 0)
	return true
}

// mostTurns is how far back a rewind is recognised. It keeps the cursor small.
const mostTurns = 200

// takeBack finds a rewind, which leaves no record but a second prompt after the same parent.
func (s step) takeBack() {
	if s.parent == nil {
		return
	}
	if i := slices.Index(s.Turns, checksum(s.parent)); i >= 0 {
		s.add(model.Entry{Kind: model.EntryTakeBack, Count: len(s.Turns) - i})
		s.Turns = s.Turns[:i]
	}
}

// checksum stands for a record's id as JSON. It is 0 for none.
func checksum(id []byte) uint32 { return crc32.ChecksumIEEE(id) }

func (s step) addPlan(plan string) {
	if plan = strings.TrimSpace(plan); plan != "" {
		s.add(model.Entry{Kind: model.EntryPlan, Text: plan})
	}
}

// cleanPrompt leaves what the person typed or pasted.
func cleanPrompt(text string) string {
	// A command of the user's own sets the model to work, unlike a built-in
	// one, whose record starts with <command-name>.
	if command, ok := recorded.Element(text, "command-name"); ok && strings.HasPrefix(text, "<command-message>") {
		arguments, _ := recorded.Element(text, "command-args")
		return strings.TrimSpace(command + " " + arguments)
	}
	text = recorded.WithoutElements(text, "ide_selection", "ide_opened_file", "ide_diagnostics", "system-reminder")
	return strings.TrimSpace(withoutTag(withoutTag(text, `<pasted_content id="`), `</pasted_content id="`))
}

// withoutTag removes each tag that starts as given, and keeps what it encloses.
func withoutTag(text, start string) string {
	var kept strings.Builder
	for {
		before, rest, _ := strings.Cut(text, start)
		_, after, found := strings.Cut(rest, `">`)
		if !found {
			return kept.String() + text
		}
		kept.WriteString(before)
		text = after
	}
}

func images(content storefile.Value) []model.Image {
	var found []model.Image
	for block := range content.Items() {
		if !block.Get("type").Is("image") {
			continue
		}
		source := block.Get("source")
		if image, ok := recorded.Image(source.Get("media_type").Str(), source.Get("data").Str()); ok {
			found = append(found, image)
		}
	}
	return found
}

// summary drops the words with which a summary is handed to the model.
func summary(text string) string {
	text = recorded.WithoutElements(text, "system-reminder")
	if _, rest, ok := strings.Cut(text, "Summary:\n"); ok {
		text = rest
	}
	for _, trailer := range []string{"\n\nIf you need specific details from before compaction", "\nContinue the conversation from where", "\nPlease continue the conversation from where"} {
		text, _, _ = strings.Cut(text, trailer)
	}
	return strings.TrimSpace(text)
}
