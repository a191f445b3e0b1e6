package cline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

// conversation reads the messages that went to and from the model.
type conversation struct {
	*storefile.Conversation
	screen screen
	// plainPrompts is true where the person's words need not be in a tag.
	plainPrompts bool
	open         []call // the calls of the last reply, awaiting their results
	now          time.Time
}

func (c *conversation) read(messages []gjson.Result) {
	for _, message := range messages {
		if at := recorded.Millis(message.Get("ts").Int()); !at.IsZero() {
			c.now = at
		} else if message.Get("role").Str == "user" && len(c.screen.requests) > 0 {
			c.now, c.screen.requests = c.screen.requests[0], c.screen.requests[1:]
		}
		b := &recorded.Builder{Dir: c.Thread.Cwd, Time: c.now}
		switch content := message.Get("content"); {
		case message.Get("isSummary").Bool():
			b.Compaction(textOf(content))
		case message.Get("role").Str == "user":
			repeatsSummary := slices.ContainsFunc(c.open, func(open call) bool { return open.summary() != "" })
			c.results(b, content)
			c.prompts(b, content)
			if !repeatsSummary {
				b.Seen(textOf(content))
			}
		case message.Get("role").Str == "assistant":
			c.assistant(b, content)
			c.Thread.ContextUsed = cmp.Or(int(message.Get("metrics.inputTokens").Int()), c.Thread.ContextUsed)
		}
		c.Messages = append(c.Messages, b.List)
	}
	if len(c.screen.prompts) > 0 { // typed, but not yet sent
		var b recorded.Builder
		c.addPrompts(&b, c.screen.prompts...)
		c.Messages = append(c.Messages, b.List)
	}
}

// textOf joins the text of content, which is a string or a list of blocks.
func textOf(content gjson.Result) string {
	var texts []string
	for _, block := range content.Array() {
		if block.Get("type").Str == "tool_result" {
			texts = append(texts, resultText(block))
		} else if text := cmp.Or(block.Str, block.Get("text").Str); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

func resultText(result gjson.Result) string {
	var texts []string
	for _, part := range result.Get("content").Array() {
		if part.Get("type").Str != "image" {
			texts = append(texts, cmp.Or(part.Str, part.Get("text").Str, part.Raw))
		}
	}
	return strings.Join(texts, "\n")
}

func (c *conversation) addPrompts(b *recorded.Builder, prompts ...prompt) {
	for _, p := range prompts {
		if c.Thread.ID.Subagent == "" { // a subagent's task is written by a model
			b.Time = cmp.Or(p.at, c.now)
			b.Prompt(p.text, p.images...)
		}
	}
}

func (c *conversation) prompts(b *recorded.Builder, content gjson.Result) {
	var images []model.Image
	for _, block := range content.Get(`#(type=="image")#`).Array() {
		mediaType := cmp.Or(block.Get("source.media_type").Str, block.Get("mediaType").Str)
		if image, ok := recorded.Image(mediaType, cmp.Or(block.Get("source.data").Str, block.Get("data").Str)); ok {
			images = append(images, image)
		}
	}
	if c.plainPrompts {
		if !content.Get(`#(type=="tool_result")`).Exists() {
			c.addPrompts(b, prompt{text: withoutInputTag(textOf(content)), images: images})
		}
		return
	}
	text := recorded.WithoutElements(textOf(content), "environment_details", "file_content", "final_file_content")
	for _, tag := range []string{"task", "user_message", "feedback", "answer"} {
		sent, ok := recorded.Element(text, tag)
		switch {
		case !ok:
		case c.screen.exists:
			c.addPrompts(b, c.screen.promptsUpTo(sent)...)
		default:
			c.addPrompts(b, prompt{text: sent, images: images})
		}
	}
}

// withoutInputTag takes the words out of <user_input mode="act">.
func withoutInputTag(text string) string {
	_, rest, tagged := strings.Cut(text, "<user_input")
	_, rest, _ = strings.Cut(rest, ">")
	if end := strings.LastIndex(rest, "</user_input>"); tagged && end >= 0 {
		return rest[:end]
	}
	return recorded.WithoutElements(text, "environment_details")
}

func (c *conversation) assistant(b *recorded.Builder, content gjson.Result) {
	c.open = nil
	text := recorded.WithoutElements(textOf(content), "thinking")
	for _, block := range content.Get(`#(type=="tool_use")#`).Array() {
		c.open = append(c.open, call{id: block.Get("id").Str, tool: block.Get("name").Str, input: block.Get("input")})
	}
	if c.open == nil && !c.plainPrompts {
		if before, written, ok := callInText(text); ok {
			text, c.open = before, []call{written}
		}
	}
	b.Reply(text)
	finished := c.plainPrompts && c.open == nil && text != "" // the extensions end a turn with a tool
	for _, call := range c.open {
		for _, command := range call.commands() {
			b.Running(command)
		}
		if todos := call.todos(); todos != nil {
			c.Thread.Todos = todos
		}
		if summary := call.summary(); summary != "" {
			b.Compaction(summary)
		}
		if said := call.lastWord(); said != "" {
			b.Reply(said)
			finished = true
		}
	}
	if finished {
		b.TurnEnd()
	}
}

func (c *conversation) results(b *recorded.Builder, content gjson.Result) {
	results := content.Get(`#(type=="tool_result")#`).Array()
	byID := model.KeyBy(results, func(result gjson.Result) string { return result.Get("tool_use_id").Str })
	var waiting []call
	for _, call := range c.open {
		switch result, answered := byID[call.id]; {
		case answered:
			call.finish(b, resultText(result), result.Get("is_error").Bool())
		case len(byID) == 0: // a call written in the text is answered by the whole message
			call.finish(b, recorded.WithoutElements(textOf(content), "environment_details"), c.plainPrompts)
		default:
			waiting = append(waiting, call)
		}
	}
	c.open = waiting
}
