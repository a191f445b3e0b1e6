package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/e2e/lab"
	"agentsync/internal/api"
	"agentsync/internal/testkit/adaptertest"
	"agentsync/internal/testkit/testbed"
)

type toolArgs = map[string]any

// allowTaking lets an agent with approved tools call take_changes too, in the way that the manual gives.
func allowTaking(host *lab.Host, a agent) {
	if a.name == geminiCLI.name {
		host.Write(".gemini/policies/mine.toml", "[[rule]]\nmcpName = 'agentsync'\ntoolName = 'take_changes'\ndecision = 'allow'\npriority = 1\n")
		return
	}
	edit := map[string][]string{
		claudeCode.name: {"s/__take_changes/__nothing/", ".claude/settings.json"},
		codexCLI.name:   {"/take_changes/s/prompt/approve/", ".codex/config.toml"},
		openCode.name:   {"/take_changes/s/ask/allow/", ".config/opencode/opencode.json"},
	}[a.name]
	host.Run("sed", "-i", edit[0], host.Home+"/"+edit[1])
}

// saveCheck saves one that writes the file "checked" when it next runs, which it does once the work has changed.
func saveCheck(host *lab.Host) {
	host.Run("agentsync", "try", "--save", "--run", "echo ran >~/checked")
	host.Write("checked", "")
}

func TestEachAgentCallsEveryTool(t *testing.T) {
	forEach(t, allAgents, func(t *testing.T, a agent) {
		l := lab.New(t, a.name, claudeCode.name)
		host := installed(t, l)
		allowTaking(host, a)
		tax := beside(host, "tax")
		tax.Run(append(claudeCode.headless, l.Model.Scene("Start from a fee.", claudeCode.edit(tax, startLine, "\tsum := 99")...))...)
		other := sessionOf(t, host, "Start from a fee.").Ref
		host.Run("agentsync", "task", "add", "rounding", "--queue", "--goal", "Round half up.")
		host.Run("agentsync", "task", "add", "fee", other)
		saveCheck(host)

		calls := []struct {
			tool string
			args toolArgs
			want string // in its result, and not in the call
		}{
			{"list_sessions", toolArgs{}, "Use every tool."},
			{"session_status", toolArgs{}, "rounding"},
			{"session_list", toolArgs{"query": "fee", "limit": 5}, "Start from a fee."},
			{"get_all_changes", toolArgs{}, "Cart.Total"},
			{"get_session_context", toolArgs{"sessionId": other}, "Start from a fee."},
			{"session_last", toolArgs{"ref": other, "rounds": 1}, "Start from a fee."},
			{"session_handoff", toolArgs{"ref": other, "budget": "small"}, "Start from a fee."},
			{"get_diff", toolArgs{"ref": "tax", "paths": []string{"cart/cart.go"}}, "sum := 99"},
			{"resolve_conflicts", toolArgs{"files": []string{"cart/cart.go"}}, "Resolved"},
			{"claim_paths", toolArgs{"paths": []string{"docs/**"}, "minutes": 5}, "holds"},
			{"next_task", toolArgs{}, "Round half up."},
			{"session_remember", toolArgs{"kind": "dead-end", "text": "Floats drift."}, "Recorded"},
			{"session_note", toolArgs{"text": "Rounding is in."}, "Recorded"},
			{"session_task", toolArgs{"name": "rounding", "done": true}, "is done"},
			{"wait_for", toolArgs{"what": "task", "name": "rounding", "seconds": 30}, "is done"},
			{"send_message", toolArgs{"message": "Rounded.", "targetSessionId": "user"}, "is queued"},
			{"get_messages", toolArgs{"unreadOnly": true}, "queued"},
			{"try_merge", toolArgs{}, "2 of 2 can land"},
			{"take_changes", toolArgs{"ref": "tax"}, "Changed 1 file"},
			{"session_task_resume", toolArgs{"name": "fee"}, "Continue this work."},
		}
		turns := a.edit(host, totalLine, totalLine+" * it.Qty")
		answeredAt := map[string]int{}
		for _, c := range calls {
			if a.name == geminiCLI.name {
				c.args["wait_for_previous"] = true
			}
			turns = append(turns, a.call(c.tool, c.args)...)
			answeredAt[c.tool] = len(turns)
		}
		adaptertest.Equal(t, "tools called", slices.Sorted(maps.Keys(adapters.Tools)), slices.Sorted(maps.Keys(answeredAt)))
		cue := l.Model.Scene("Use every tool.", turns...)
		process := host.Start(append(a.headless, cue)...)
		for turn := range turns { // each step gets the lab's patience
			awaitTurn(t, l, cue, turn+1)
		}
		process.Wait()

		bodies := map[int]string{}
		for _, request := range l.Model.Requests(cue) {
			bodies[request.Turn] = request.Body
		}
		for _, c := range calls {
			before, after := bodies[answeredAt[c.tool]-1], bodies[answeredAt[c.tool]]
			if strings.Count(after, c.want) <= strings.Count(before, c.want) {
				same := 0
				for same < min(len(before), len(after)) && before[same] == after[same] {
					same++
				}
				t.Errorf("the result of %s lacks %q:\n%s", c.tool, c.want, after[same:min(len(after), same+1500)])
			}
		}
		wantCount(t, process.Output(), "deprecated", 0)
		wantCount(t, host.Read("checked"), "ran", 1)
		wantCount(t, host.Read("shop/cart/cart.go"), "sum := 99", 1)
		caller := sessionOf(t, host, cue).Ref
		adaptertest.Equal(t, "the sender", caller, ask[api.MessageList](t, host, "inbox").Messages[0].From)
		for _, note := range ask[api.NoteList](t, host, "context").Notes {
			adaptertest.Equal(t, "the author of "+note.Text, caller, note.By)
		}
	})
}

// wantOnlyHarmlessCalls runs an agent with nobody to ask. It must not take another's work, or run the check.
// One that needs no approval for them must reach the other tools.
func wantOnlyHarmlessCalls(t *testing.T, l *lab.Lab, host *lab.Host, a agent) {
	t.Helper()
	tax := beside(host, "tax")
	saveCheck(host)
	tax.Run("git", "rm", "go.mod")
	harmless := slices.Concat(
		a.call("session_task", toolArgs{"name": "review", "goal": "Only look."}),
		a.call("send_message", toolArgs{"message": "Looking.", "targetSessionId": "user"}),
	)
	take, check := a.call(adapters.WritingTool, toolArgs{"ref": "tax"}), a.call(adapters.CheckingTool, toolArgs{})
	scenes := map[string][]lab.Turn{"Review only.": slices.Concat(harmless, take, check)}
	if a.name == openCode.name { // it ends the run at a refusal
		scenes = map[string][]lab.Turn{"Review only.": slices.Concat(harmless, take), "Check it.": check}
	}
	for cue, turns := range scenes {
		host.Run(append(a.headless, l.Model.Scene(cue, turns...))...)
		awaitTurn(t, l, cue, len(turns)-1)
	}
	wantCount(t, host.Run("git", "status", "--short"), "go.mod", 0)
	wantCount(t, host.Read("checked"), "ran", 0)
	if a.name == codexCLI.name || a.name == openCode.name {
		testbed.WantText(t, host.Run("agentsync", "inbox")+host.Run("agentsync", "task", "list"), "Looking.", "review")
	}
}

func TestWithoutApprovalNoAgentTakesWorkOrRunsTheCheckUnasked(t *testing.T) {
	// The other two ask for every tool, wherever the server is registered.
	for command, agents := range map[string][]agent{"install": allAgents, "init": {codexCLI, openCode}} {
		t.Run(command, func(t *testing.T) {
			forEach(t, agents, func(t *testing.T, a agent) {
				l := lab.New(t, a.name)
				host := l.Host("ann")
				t.Cleanup(func() { host.Run("agentsync", "node", "stop") })
				testbed.WantText(t, host.Run("agentsync", command, "--agent", a.name), "agentsync install --approve")
				if a.name == codexCLI.name {
					a.headless = append(slices.Clone(a.headless), "--sandbox=read-only")
				}
				wantOnlyHarmlessCalls(t, l, host, a)
			})
		})
	}
}

func TestThroughThePluginCodexTakesNoWorkUnasked(t *testing.T) {
	l := lab.New(t, codexCLI.name)
	host := l.Host("ann")
	t.Cleanup(func() { host.Run("agentsync", "node", "stop") })
	host.Run("codex", "plugin", "marketplace", "add", l.SourceRepository(".claude-plugin", "deploy/plugin"))
	host.Run("codex", "plugin", "add", "agentsync@agentsync")
	wantOnlyHarmlessCalls(t, l, host, codexCLI)
}

func TestAtATerminalInstallOffersTheApprovalThatAHeadlessRunNeeds(t *testing.T) {
	l := lab.New(t, claudeCode.name, "tmux")
	host := l.Host("ann")
	t.Cleanup(func() { host.Run("agentsync", "node", "stop") })
	screen := host.Terminal("sh", "-c", "agentsync install --agent claude; agentsync install --agent claude >/dev/null; echo FINISHED; cat")
	lab.Eventually(t, "the question", func() bool { return strings.Contains(screen(), "change no file of yours? [y/N]") })
	host.Press("y\n")
	lab.Eventually(t, "both installs, with one question", func() bool { return strings.Contains(screen(), "FINISHED") })

	host.Run("agentsync", "task", "add", "rounding", "--queue", "--goal", "Round half up.")
	turns := slices.Concat(claudeCode.call("next_task", toolArgs{}), claudeCode.call("session_remember", toolArgs{"kind": "decision", "text": "Cents."}))
	cue := l.Model.Scene("Work the queue.", turns...)
	host.Run("claude", "--print", cue)
	testbed.WantText(t, l.Model.Last(cue), "Round half up.")
	wantCount(t, host.Run("agentsync", "context"), "Cents.", 1)
}

// A container often mounts a work tree without its repository.
func TestCommittedHooksDoNotStopATeammatesGeminiCLI(t *testing.T) {
	l := lab.New(t, geminiCLI.name)
	host := l.Host("ann")
	host.Run("sh", "-ec", "agentsync init --agent gemini; rm -rf .git; echo 'gitdir: /not/mounted' >.git")
	host.Vars["PATH"] = strings.Replace(host.Vars["PATH"], lab.Program("")+":", "", 1)
	printed := host.Run(slices.Concat(
		[]string{"sh", "-c", `! command -v agentsync && "$@" 2>&1`, "sh"}, geminiCLI.headless, []string{l.Model.Scene("Say hi.", lab.Turn{Text: "HELLO"})},
	)...)
	wantCount(t, printed, "HELLO", 1)
	wantCount(t, printed, "not a git repository", 0)
}
