package lab

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// Model stands in for the Anthropic Messages, OpenAI Responses, OpenAI Chat
// Completions and Gemini APIs. It keeps no state for a conversation, so any
// number of sessions can share it.
type Model struct {
	url string

	mu       sync.Mutex
	scenes   map[string][]Turn
	mentions map[string]bool // the cues that may stand anywhere in a text
	requests []Request
}

// Turn is one answer of the model.
type Turn struct {
	Text string
	Tool *Tool
	// Also is a second call in the same step.
	Also *Tool
	// After, if set, holds the answer back until it is closed.
	After <-chan struct{}
	// Fail refuses the request, with an error that is not worth a retry.
	Fail bool
	// Tokens is the size of the context that the answer reports. An agent compacts one that is nearly full.
	Tokens int
}

func (t Turn) tokens() int { return cmp.Or(t.Tokens, 5000) }

func (t Turn) tools() []*Tool {
	return slices.DeleteFunc([]*Tool{t.Tool, t.Also}, func(tool *Tool) bool { return tool == nil })
}

// Tool is a tool call. For Codex, an Input that is a string makes a custom call.
type Tool struct {
	Name  string
	Input any
}

// Request is something that an agent sent to the model.
type Request struct {
	Scene string // the cue of the scene that answered, if any
	Turn  int    // from 0
	Body  string
}

func newModel(t *testing.T) *Model {
	m := &Model{scenes: map[string][]Turn{}, mentions: map[string]bool{}}
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.url = server.URL
	return m
}

// Scene scripts the turns that follow a message with the cue in it, and
// returns the cue. The newest such message in a request selects the scene.
func (m *Model) Scene(cue string, turns ...Turn) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scenes[cue] = turns
	return cue
}

// Mention is Scene for a cue that comes within other text, as a message does.
func (m *Model) Mention(cue string, turns ...Turn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scenes[cue], m.mentions[cue] = turns, true
}

// Requests returns those that a scene has answered or is holding back, in order.
func (m *Model) Requests(cue string) []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.requests), func(r Request) bool { return r.Scene != cue })
}

// Last returns the body of a scene's latest request, which repeats all that the
// model has seen of the conversation.
func (m *Model) Last(cue string) string {
	requests := m.Requests(cue)
	if len(requests) == 0 {
		return ""
	}
	return requests[len(requests)-1].Body
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	var speak func(stream, string, Turn)
	switch {
	case strings.HasSuffix(r.URL.Path, "/messages"):
		speak = stream.anthropic
	case strings.HasSuffix(r.URL.Path, "/responses"):
		speak = stream.openAI
	case strings.HasSuffix(r.URL.Path, "/chat/completions"):
		speak = stream.chatCompletion
	case strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
		speak = stream.gemini
	case strings.HasSuffix(r.URL.Path, ":generateContent"): // a question on the side
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, geminiResponse(Turn{Text: "{}"}))
		return
	default:
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	turn := m.answer(string(body))
	if turn.After != nil {
		select {
		case <-turn.After:
		case <-r.Context().Done():
			return
		}
	}
	if turn.Fail {
		http.Error(w, `{"type":"error","error":{"type":"invalid_request_error","message":"The model refuses."}}`, http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	speak(stream{w}, gjson.GetBytes(body, "model").Str, turn)
}

func (m *Model) answer(body string) Turn {
	request := gjson.Parse(body)
	if request.Get("output_config.format.schema.properties.title").Exists() || request.Get("text.format.schema.properties.title").Exists() {
		return Turn{Text: `{"title":"Shop maintenance"}`}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	cue, played := m.locate(slices.Concat(request.Get("messages").Array(), request.Get("input").Array(), request.Get("contents").Array()))
	if request.Get("messages").Exists() && !request.Get("tools").Exists() { // OpenCode asks for a title
		cue, played = "", 0
	}
	m.requests = append(m.requests, Request{Scene: cue, Turn: played, Body: body})
	if turns := m.scenes[cue]; played < len(turns) {
		return turns[played]
	}
	return Turn{Text: "Done."}
}

// locate finds the newest cue, and counts the model's turns since.
func (m *Model) locate(items []gjson.Result) (cue string, played int) {
	for i, item := range slices.Backward(items) {
		if isFromModel(item) {
			if i == 0 || !isFromModel(items[i-1]) {
				played++
			}
			continue
		}
		// An alert may quote another session's cue, so a cue must start a text.
		content := item.Get("content")
		for _, text := range slices.Backward(append(slices.Concat(content.Get("#.text").Array(), item.Get("parts.#.text").Array()), content)) {
			for cue := range m.scenes {
				if strings.HasPrefix(typed(text.Str), cue) || m.mentions[cue] && strings.Contains(text.Str, cue) {
					return cue, played
				}
			}
		}
	}
	return "", played
}

// typed removes what comes before a headless prompt: the output of Gemini CLI's
// first hook, or the quote that OpenCode puts around its argument.
func typed(text string) string {
	if strings.HasPrefix(text, "<hook_context>") {
		_, text, _ = strings.Cut(text, "</hook_context>")
	}
	return strings.TrimLeft(text, "\n\"")
}

func isFromModel(item gjson.Result) bool {
	kind, role := item.Get("type").Str, item.Get("role").Str
	return role == "assistant" || role == "model" || kind == "reasoning" || strings.HasSuffix(kind, "_call")
}
