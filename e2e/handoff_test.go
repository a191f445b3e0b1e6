package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/e2e/lab"
	"agentsync/internal/model"
)

// promptWithImage is a line of Claude Code's stream-json input.
func promptWithImage(t *testing.T, words string) string {
	t.Helper()
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 16, 16))); err != nil {
		t.Fatal(err)
	}
	line, _ := json.Marshal(map[string]any{"type": "user", "message": map[string]any{"role": "user", "content": []any{
		map[string]any{"type": "text", "text": words},
		map[string]any{"type": "image", "source": map[string]any{"type": "base64", "media_type": "image/png", "data": base64.StdEncoding.EncodeToString(picture.Bytes())}},
	}}})
	return string(line) + "\n"
}

func TestCodexContinuesWhereAKilledClaudeStopped(t *testing.T) {
	const goal, decision, deadEnd = "Make the total match this receipt.", "Keep money in integer cents.", "Rounding each line drifts by a cent."
	l := lab.New(t, claudeCode.name, codexCLI.name, "tmux")
	ann := l.Host("ann")
	ann.Run("agentsync", "install", "--agent", claudeCode.name, "--approve")

	turns := slices.Concat(
		claudeCode.call("session_task", map[string]any{"name": "结账"}),
		claudeCode.call("session_remember", map[string]any{"kind": "decision", "text": decision}),
		claudeCode.call("session_remember", map[string]any{"kind": "dead-end", "text": deadEnd})[1:],
		claudeCode.edit(ann, totalLine, totalLine+" * it.Qty"),
		[]lab.Turn{{After: make(chan struct{})}}, // never answered
	)
	l.Model.Scene(goal, turns...)
	ann.Write("prompt", promptWithImage(t, goal))
	ann.Start(slices.Concat([]string{"sh", "-c", `echo $$ > ~/pid; exec "$@" < ~/prompt`, "sh"}, claudeCode.headless,
		[]string{"--input-format=stream-json", "--output-format=stream-json", "--verbose"})...)
	lab.Eventually(t, "Claude Code's last step to be on disk", func() bool {
		return len(l.Model.Requests(goal)) >= len(turns) && strings.Contains(ann.Run("agentsync", "brief", "结账"), "cart/cart.go")
	})
	ann.Run("sh", "-c", "kill -9 $(cat ~/pid)")

	brief := l.Model.Scene(model.Marker+" Brief of task", codexCLI.edit(ann, totalLine+" * it.Qty", totalLine+" * max(it.Qty, 1)")...)
	ann.Terminal("agentsync", "resume", "结账", "--in", codexCLI.name)
	lab.Eventually(t, "Codex's edit", func() bool { return len(l.Model.Requests(brief)) > 1 })

	seen := l.Model.Requests(brief)[0].Body
	for _, words := range []string{goal, decision, deadEnd, "cart/cart.go"} {
		wantCount(t, seen, words, 1)
	}
	path := regexp.MustCompile(`agentsync/images/\w+\.png`).FindString(seen)
	if _, err := png.Decode(strings.NewReader(ann.Read(path))); err != nil {
		t.Errorf("the image at %q: %v", path, err)
	}
	lab.Eventually(t, "Codex to join the task", func() bool { return strings.Contains(ann.Run("agentsync", "task", "list"), "codex:") })
	if found := ann.Run("agentsync", "conflicts", "--json"); gjson.Get(found, "conflicts.#").Int() != 0 {
		t.Errorf("the successor conflicts with its predecessor: %s", found)
	}
}

func TestClaudeWritesSummariesLazilyAndIncrementally(t *testing.T) {
	l := lab.New(t, claudeCode.name)
	ann := l.Host("ann")
	ann.Run("agentsync", "install", "--agent", claudeCode.name, "--approve")
	answer := lab.Turn{Text: "```json\n" + `{"goal": "Fix the total", "state": "Under way.", "decisions": [], "next_steps": []}` + "\n```"}
	whole, increment := l.Model.Scene("Summarise this session.", answer), l.Model.Scene("Update this earlier summary", answer)

	var runs []string
	for step := 1; step <= 6; step++ {
		prompt := []string{fmt.Sprintf("Do step %d.", step)}
		if step > 1 {
			prompt = append(prompt, "--continue")
		}
		ann.Run(append(claudeCode.headless, prompt...)...)
		for range 2 { // the second finds nothing changed
			if summary := ann.Run("agentsync", "summary", "--json"); gjson.Get(summary, "state").Str != "Under way." {
				t.Fatalf("step %d: %s", step, summary)
			}
		}
		runs = append(runs, fmt.Sprintf("%d+%d", len(l.Model.Requests(whole)), len(l.Model.Requests(increment))))
	}
	if want := []string{"1+0", "1+1", "1+2", "1+3", "1+4", "2+4"}; !slices.Equal(runs, want) {
		t.Errorf("full and incremental runs: got %q, want %q", runs, want)
	}
	wantCount(t, l.Model.Last(increment), "Do step ", 1)
	wantCount(t, l.Model.Last(whole), "Do step ", 6)
	if request := gjson.Parse(l.Model.Last(whole)); !strings.Contains(request.Get("model").Str, "haiku") || request.Get("tools.#").Int() != 0 {
		t.Errorf("asked %s, with %s tools", request.Get("model"), request.Get("tools.#"))
	}
	if sessions := gjson.Get(ann.Run("agentsync", "list", "--all", "--json"), "total").Int(); sessions != 1 {
		t.Errorf("summaries left sessions behind: there are %d", sessions)
	}
}
