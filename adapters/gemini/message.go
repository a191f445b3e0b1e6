package gemini

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// chat is what both formats need to remember from one message to the next.
type chat struct {
	Thread model.Thread  `json:"thread"`
	Jobs   recorded.Jobs `json:"jobs,omitempty"`
}

// newChat falls back on the file's name for the id, in case the header is lost.
func newChat(source string, at place, header gjson.Result, rank int) chat {
	id := cmp.Or(header.Get("sessionId").Str, recorded.Stem(source))
	thread := model.Thread{
		ID: model.ThreadID{Session: id}, Rank: rank, Cwd: at.directory(),
		Title: header.Get("summary").Str, Started: recorded.Time(header.Get("startTime").Str),
	}
	if thread.Cwd == "" {
		thread.CwdKey = header.Get("projectHash").Str
	}
	if at.parent != "" {
		thread.ID = model.ThreadID{Session: at.parent, Subagent: id}
	}
	return chat{Thread: thread}
}

// isOrphan reports a subagent's chat from before these were filed under their parent.
func isOrphan(header gjson.Result, at place) bool {
	return header.Get("kind").Str == "subagent" && at.parent == ""
}

// isNotice reports a message that was only shown on the screen.
func isNotice(message gjson.Result) bool {
	kind := message.Get("type").Str
	return kind == "info" || kind == "warning" || kind == "error"
}

// builder starts the entries of a message, and counts the message as activity.
func (c *chat) builder(message gjson.Result) *recorded.Builder {
	b := &recorded.Builder{Dir: c.Thread.Cwd, Time: recorded.Time(message.Get("timestamp").Str)}
	c.Thread.Updated = model.Later(c.Thread.Updated, b.Time)
	if used := message.Get("tokens.total").Int(); used > 0 {
		c.Thread.ContextUsed = int(used)
	}
	return b
}

// ranByPerson starts the message about a command that the person ran with `!`.
const ranByPerson = "I ran the following shell command:"

// workspaceFolders returns the folders whose listings and instructions a session begins with.
func workspaceFolders(context string) (folders []string) {
	_, list, _ := strings.Cut(context, "**Workspace Directories:**\n")
	for line := range strings.Lines(list) {
		folder, isItem := strings.CutPrefix(line, "  - ")
		if !isItem {
			break
		}
		folders = append(folders, strings.TrimSpace(folder))
	}
	return folders
}

// user reads a message in the user's role. Few of them were typed.
func (c *chat) user(b *recorded.Builder, message gjson.Result) {
	content := message.Get("content")
	whole := strings.Join(PartTexts(content), "\n")
	typed := TypedText(content)
	if shown := TypedText(message.Get("displayContent")); shown != "" && !strings.HasPrefix(typed, model.Marker) {
		typed = shown
	}
	typed = recorded.WithoutElements(typed, "hook_context")
	summary, isSummary := recorded.Element(typed, "state_snapshot")
	switch {
	case isSummary:
		b.PartialCompaction(strings.TrimSpace(summary))
	case strings.HasPrefix(typed, "<session_context>"):
		b.Shown(model.Shown{Paths: workspaceFolders(typed)})
	case strings.HasPrefix(typed, ranByPerson):
		command, output, _ := strings.Cut(strings.TrimPrefix(typed, ranByPerson+"\n```sh\n"), "\n```\n")
		b.Shown(model.Shown{Command: command, Output: output})
		b.Seen(whole)
	case strings.HasPrefix(typed, "User steering update:") && c.Thread.ID.Subagent == "": // typed during a turn
		hint, _ := recorded.Element(typed, "user_input")
		b.Prompt(hint)
	case len(content.Get("#.functionResponse").Array()) > 0, c.Thread.ID.Subagent != "", typed == "System: Please continue.":
		b.Seen(whole)
		if isPartlyInterrupted(content.Get("#.functionResponse").Array()) {
			b.CutOff(&model.Stop{Kind: model.StopInterrupted})
		}
	default:
		b.Prompt(typed, PartImages(content)...)
		for _, added := range strings.Split(whole, "<hook_context>")[1:] {
			text, _, _ := strings.Cut(added, "</hook_context>")
			b.Seen(text)
		}
	}
}

// isPartlyInterrupted reports whether Esc stopped some of a reply's calls after others had finished. That ends
// the turn without the notice that it has if all are stopped. After a denied permission, the model goes on.
func isPartlyInterrupted(responses []gjson.Result) bool {
	cancelled := 0
	for _, response := range responses {
		if reason, isCancelled := strings.CutPrefix(response.Get("response.error").Str, "[Operation Cancelled]"); isCancelled {
			if strings.Contains(reason, "User denied execution") {
				return false
			}
			cancelled++
		}
	}
	return 0 < cancelled && cancelled < len(responses)
}

// notice reads a message that was only shown, which may be why a turn ended.
func notice(b *recorded.Builder, message gjson.Result) {
	switch shown := replyText(message); {
	case strings.HasPrefix(shown, "[API Error"):
		b.CutOff(recorded.Failure(shown, b.Time, false))
	case shown == "Request cancelled.":
		b.CutOff(&model.Stop{Kind: model.StopInterrupted})
	}
}

func replyText(message gjson.Result) string {
	return strings.TrimSpace(strings.Join(PartTexts(message.Get("content")), ""))
}

func isFinished(record gjson.Result) bool {
	status := record.Get("status").Str
	return status == "success" || status == "error" || status == "cancelled"
}

// call reads an element of a message's toolCalls.
func (c *chat) call(b *recorded.Builder, record gjson.Result) {
	call := Call{
		ID: record.Get("id").Str, Name: record.Get("name").Str, Args: record.Get("args"),
		Aborted: record.Get("status").Str == "cancelled",
		Failed:  record.Get("status").Str != "success", Display: record.Get("resultDisplay"),
	}
	b.Time = model.Later(b.Time, recorded.Time(record.Get("timestamp").Str))
	c.Thread.Updated = model.Later(c.Thread.Updated, b.Time)
	if c.Thread.Cwd == "" {
		c.Thread.Cwd = hashedAncestor(call.Path(), c.Thread.CwdKey)
		b.Dir = c.Thread.Cwd
	}
	if !isFinished(record) {
		call.Start(b)
		return
	}
	result := record.Get("result")
	call.Output = strings.Join(append([]string{ResponseText(result.Get("0.functionResponse"))}, PartTexts(result)...), "\n")
	call.Finish(b, &c.Jobs)
	if call.Name == "write_todos" && !call.Failed {
		c.Thread.Todos = Todos(call.Args.Get("todos"))
	}
}
