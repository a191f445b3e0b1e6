package opencode

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// parseMessage returns the entries of a message, and notes in thread how full
// the context is. A bad part costs only itself.
func parseMessage(thread *model.Thread, id, data string, rawParts []string) (_ []model.Entry, err error) {
	var parts []gjson.Result
	for i, raw := range rawParts {
		if recorded.Valid(raw) {
			parts = append(parts, gjson.Parse(raw))
		} else {
			err = fmt.Errorf("part %d of message %s is not readable as JSON", i+1, id)
		}
	}
	message := gjson.Parse(data)
	b := recorded.Builder{Dir: thread.Cwd, Time: recorded.Millis(message.Get("time.created").Int())}
	switch role := message.Get("role").Str; {
	case role == "user":
		addUserMessage(&b, parts, thread.ID.Subagent == "")
	case role != "assistant":
		return nil, fmt.Errorf("message %s has no known role", id)
	case message.Get("summary").Type == gjson.True:
		addSummary(&b, parts)
	default:
		addAssistantMessage(&b, message, parts, thread.ID.Subagent == "")
		thread.ContextUsed = cmp.Or(contextUsed(message.Get("tokens")), thread.ContextUsed)
	}
	return b.List, err
}

// addUserMessage adds no prompt for a subagent, whose task a model wrote.
func addUserMessage(b *recorded.Builder, parts []gjson.Result, byPerson bool) {
	var typed, attached, added []string
	var images []model.Image
	for _, part := range parts {
		text := part.Get("text").Str
		switch part.Get("type").Str {
		case "text":
			if byPerson && !part.Get("synthetic").Bool() && !part.Get("ignored").Bool() {
				typed = append(typed, unquote(text))
			} else {
				added = append(added, text)
			}
		case "file":
			attached = append(attached, "["+cmp.Or(part.Get("filename").Str, "attachment")+"]")
			if image, ok := attachedImage(part); ok {
				images = append(images, image)
			}
		case "subtask":
			attached = append(attached, "["+cmp.Or(part.Get("description").Str, "subtask")+"]")
		}
	}
	if byPerson {
		// A prompt without words is named after what it carries.
		b.Prompt(cmp.Or(strings.TrimSpace(strings.Join(typed, "\n")), strings.Join(attached, " ")), images...)
	}
	for _, text := range added {
		b.Seen(text)
	}
}

// quotedArgument matches how `opencode run` stores an argument with a space.
var quotedArgument = regexp.MustCompile(`^"((?:[^"]|\\")*)"\s*$`)

func unquote(text string) string {
	if match := quotedArgument.FindStringSubmatch(text); match != nil && strings.Contains(match[1], " ") {
		return strings.ReplaceAll(match[1], `\"`, `"`)
	}
	return text
}

func attachedImage(part gjson.Result) (model.Image, bool) {
	mediaType, url := part.Get("mime").Str, part.Get("url").Str
	if !strings.HasPrefix(mediaType, "image/") {
		return model.Image{}, false
	}
	if path := recorded.Path("", url); path != "" {
		return model.Image{MediaType: mediaType, Path: path}, true
	}
	return recorded.Image(mediaType, url)
}

func addSummary(b *recorded.Builder, parts []gjson.Result) {
	for _, part := range parts {
		if text := part.Get("text").Str; part.Get("type").Str == "text" && text != "" {
			b.Compaction(text)
		}
	}
}

func addAssistantMessage(b *recorded.Builder, message gjson.Result, parts []gjson.Result, byPerson bool) {
	var calledTools, rejected bool
	for _, part := range parts {
		switch part.Get("type").Str {
		case "text":
			b.Time = cmp.Or(recorded.Millis(part.Get("time.start").Int()), b.Time)
			b.Reply(part.Get("text").Str)
		case "tool":
			addToolPart(b, part, byPerson)
			calledTools = true
			rejected = rejected || endsTurn(part.Get("state.error").Str)
		}
	}
	// One message is one call of the model, and tool results lead to another.
	// The person's own !command is completed without a reason to finish.
	completed, finish := recorded.Millis(message.Get("time.completed").Int()), message.Get("finish").Str
	answered := !calledTools && finish != "" && finish != "tool-calls"
	if answered || rejected || message.Get("error").IsObject() || finish == "" && !completed.IsZero() {
		b.Time = cmp.Or(completed, b.Time)
		b.CutOff(stopOf(message.Get("error"), b.Time))
	}
}

// endsTurn reports a refusal. With the person's feedback, the turn goes on.
func endsTurn(toolError string) bool {
	return strings.HasPrefix(toolError, "The user rejected permission") && recorded.Feedback(toolError) == ""
}

// stopOf reads a message's error, in either version's form. It is nil for none.
func stopOf(failure gjson.Result, at time.Time) *model.Stop {
	if !failure.IsObject() {
		return nil
	}
	kind := strings.ToLower(failure.Get("name").Str + failure.Get("type").Str)
	if strings.Contains(kind, "abort") {
		return &model.Stop{Kind: model.StopInterrupted}
	}
	isLimit := failure.Get("data.statusCode").Int() == http.StatusTooManyRequests || strings.Contains(kind, "quota")
	return recorded.Failure(cmp.Or(failure.Get("data.message").Str, failure.Get("message").Str), at, isLimit)
}

func contextUsed(tokens gjson.Result) int {
	var sum int64
	for _, field := range []string{"input", "output", "cache.read", "cache.write"} {
		sum += tokens.Get(field).Int()
	}
	return int(sum)
}
