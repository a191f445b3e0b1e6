package codex

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// These start the texts that Codex sends under the role "user".
var machinePrefixes = []string{
	"# AGENTS.md instructions", "<user_instructions>", "<environment_context>", "<user_shell_command>", "<hook_prompt",
	"<codex_internal_context", "<turn_aborted>", "<subagent_notification>", "<skill>", "<user_action>", "<image", "</image>",
}

func isMachineText(text string) bool {
	text = strings.TrimSpace(text)
	_, rest, isElement := cutElement(text)
	return isElement && rest == "" || slices.ContainsFunc(machinePrefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// message reads a response item of the type "message".
func (s step) message() {
	content := s.payload.Get("content")
	switch s.payload.Get("role").Str {
	case "developer": // hook context
		s.addIfMarked(content)
	case "assistant":
		if !s.HasEvents {
			s.reply(textOf(content))
		}
	case "user":
		s.userItem(content)
	}
}

// userItem keeps the pictures, which the prompt's event only names. In a
// rollout without events it has to guess whether the text was typed.
func (s step) userItem(content gjson.Result) {
	s.Images = nil
	var typed []string
	for _, block := range content.Array() {
		text := block.Get("text").Str
		if image, ok := recorded.Image("", block.Get("image_url").Str); ok {
			s.Images = append(s.Images, image)
		} else if !isMachineText(text) {
			typed = append(typed, text)
		} else if ran, ok := recorded.Element(text, "user_shell_command"); ok {
			command, _ := recorded.Element(ran, "command")
			s.sink.Shown(s.Thread.ID.Session, model.Shown{Time: s.time, Dir: s.Cwd, Command: command, Output: ran})
		} else if cwd, ok := recorded.Element(text, "cwd"); ok && s.Cwd == "" {
			s.moveTo(cwd)
		}
	}
	if !s.HasEvents {
		s.Guessed = s.prompt(strings.Join(typed, "\n"), slices.Clone(s.Images), model.Occasion{})
	}
}

// questionReply is the element in which the app sends the answers to a question.
const questionReply = "send_user_message_question_reply"

// promptEvent takes a prompt's text, and its pictures as paths or data URLs.
func (s step) promptEvent(text string, pictures []gjson.Result) {
	if s.Guessed > 0 {
		s.Entries, s.Guessed = s.Entries-s.Guessed, 0
		s.Turns = slices.DeleteFunc(s.Turns, func(t turn) bool { return t.Entry >= s.Entries })
		s.sink.Rewind(s.Thread.ID, s.Entries)
	}
	images := s.Images
	s.HasEvents, s.Images = true, nil
	for i, picture := range pictures {
		image, isData := recorded.Image("", picture.Str)
		if !strings.HasPrefix(picture.Str, "data:") {
			image, isData = recorded.ImageFile(recorded.Path(s.Cwd, picture.Str)), false
		}
		if i < len(images) {
			images[i].Path = image.Path
		} else if isData || image.Path != "" {
			images = append(images, image)
		}
	}
	// Early versions made events of their own notes too, and labelled them.
	if kind := s.payload.Get("kind").Str; kind != "" && kind != "plain" {
		text, images = "", nil
	}
	if replies, isReply := recorded.Element(text, questionReply); isReply && strings.HasPrefix(text, "<"+questionReply) {
		for _, reply := range gjson.Parse(replies).Array() {
			s.prompt(reply.Get("answer").Str, nil, model.Occasion{Question: reply.Get("question").Str})
		}
	} else {
		s.prompt(text, images, model.Occasion{})
	}
	// These are the words that Codex sends when the person accepts a plan.
	if s.Proposal != "" && strings.HasPrefix(text, "Implement the plan") {
		s.add(model.Entry{Kind: model.EntryPlan, Text: s.Proposal})
	}
	s.Proposal = ""
}

func (s step) prompt(text string, images []model.Image, occasion model.Occasion) (added int) {
	if file := selectedFile(text); file != "" {
		s.sink.Shown(s.Thread.ID.Session, model.Shown{Time: s.time, Dir: s.Cwd, Paths: []string{file}})
	}
	entries := recorded.Prompt(cleanPrompt(text), images, occasion)
	if s.Thread.ID.Subagent != "" || len(entries) == 0 {
		return 0
	}
	s.Prompted = true
	if entries[0].Kind == model.EntryPrompt {
		s.noteTurn(occasion.Question != "")
	}
	for _, entry := range entries {
		s.add(entry)
	}
	return len(entries)
}

// answers takes the person's choice and note for each question.
func (s step) answers(questions gjson.Result, byID map[string]gjson.Result) {
	for _, question := range questions.Array() {
		var words []string
		for _, answer := range byID[question.Get("id").Str].Get("answers").Array() {
			words = append(words, strings.TrimPrefix(answer.Str, "user_note: "))
		}
		if len(words) > 1 && words[0] == "None of the above" {
			words = words[1:]
		}
		if question.Get("isSecret").Bool() || question.Get("is_secret").Bool() {
			continue
		}
		s.prompt(strings.Join(words, "\n"), nil, model.Occasion{Question: question.Get("question").Str})
	}
}

// setGoal takes the objective of /goal, which is repeated whenever its progress changes.
func (s step) setGoal(objective string) {
	if objective != "" && objective != s.Objective {
		s.Objective = objective
		s.prompt("/goal "+objective, nil, model.Occasion{})
	}
}
