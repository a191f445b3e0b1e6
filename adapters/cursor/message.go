package cursor

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// content is a message as the model saw it, which is what the transcripts and
// the CLI's store hold.
type content struct {
	text   string
	images []model.Image
	calls  []call
}

func parseContent(value gjson.Result) content {
	if value.Type == gjson.String {
		return content{text: value.Str}
	}
	var c content
	var texts []string
	for _, part := range value.Array() {
		switch part.Get("type").Str {
		case "text":
			texts = append(texts, part.Get("text").Str)
		case "image":
			if image, ok := recorded.Image(cmp.Or(part.Get("mimeType").Str, "image/png"), part.Get("image").Str); ok {
				c.images = append(c.images, image)
			}
		case "tool_use", "tool_call":
			c.calls = append(c.calls, call{id: part.Get("id").Str, tool: part.Get("name").Str, args: embedded(part.Get("input"))})
		case "tool-call":
			c.calls = append(c.calls, call{id: part.Get("toolCallId").Str, tool: part.Get("toolName").Str, args: embedded(part.Get("args"))})
		}
	}
	c.text = strings.Join(texts, "\n")
	return c
}

// addUserMessage takes the inside of <user_query> for the prompt. Old
// transcripts have bare prompts, and what Cursor injects starts with a tag.
func addUserMessage(b *recorded.Builder, c content, byPerson bool) {
	before, rest, wrapped := strings.Cut(c.text, "<user_query>")
	typed, after := rest, ""
	if end := strings.LastIndex(rest, "</user_query>"); end >= 0 {
		typed, after = rest[:end], rest[end:]
	}
	if !wrapped && !strings.HasPrefix(strings.TrimSpace(c.text), "<") {
		before, typed = "", c.text
	}
	if byPerson && (wrapped || typed != "") {
		b.Time = promptTime(before)
		if len(c.images) == 0 {
			c.images = imageFiles(before + after)
		}
		b.Prompt(typed, c.images...)
	}
	b.Seen(before + after)
}

func addReply(b *recorded.Builder, c content) {
	b.Reply(strings.ReplaceAll(c.text, "[REDACTED]", ""))
}

var timestamp = regexp.MustCompile(`<timestamp>\w+, (.+?) \(UTC(?:([-+])(\d+)(?::(\d+))?)?\)</timestamp>`)

// promptTime reads "Sunday, Aug 2, 2026, 3:51 AM (UTC-7)".
func promptTime(text string) time.Time {
	match := timestamp.FindStringSubmatch(text)
	if match == nil {
		return time.Time{}
	}
	local, err := time.Parse("Jan 2, 2006, 3:04 PM", match[1])
	if err != nil {
		return time.Time{}
	}
	hours, _ := strconv.Atoi(match[2] + match[3]) // absent parts are zero
	minutes, _ := strconv.Atoi(match[2] + match[4])
	return recorded.Millis(local.Add(-time.Duration(hours)*time.Hour - time.Duration(minutes)*time.Minute).UnixMilli())
}

var listedImage = regexp.MustCompile(`(?im)^\s*(?:\d+\.|-)?\s*((?:/|[a-z]:[\\/]).*\.(?:png|jpe?g|gif|webp))\s*$`)

func imageFiles(text string) []model.Image {
	list, _ := recorded.Element(text, "image_files")
	matches := listedImage.FindAllStringSubmatch(list, -1)
	return model.Map(matches, func(match []string) model.Image { return recorded.ImageFile(match[1]) })
}
