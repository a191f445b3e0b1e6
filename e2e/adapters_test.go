package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/e2e/lab"
	"agentsync/internal/adaptertest"
	"agentsync/internal/install"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
)

const totalLine = "\t\tsum += it.Price"

// wire installs binary into an agent's settings.
func wire(t *testing.T, host *lab.Host, a agent, binary string) adapters.Adapter {
	t.Helper()
	adapter := a.construct(adaptertest.Env(host.Home))
	installer := install.Installer{
		Adapters: []adapters.Adapter{adapter}, Binary: binary, StateDir: t.TempDir(), Vars: host.Vars, Guard: &safewrite.Guard{},
	}
	if report, err := installer.Install(install.Options{Approve: true}); err != nil || report.Failed() {
		t.Fatal(err, report)
	}
	return adapter
}

func onlySession(t *testing.T, adapter adapters.Adapter) adaptertest.Session {
	t.Helper()
	store := adaptertest.Load(adapter)
	adaptertest.Equal(t, "problems", nil, store.Problems())
	sessions := store.Sessions()
	for _, session := range sessions {
		if len(sessions) == 1 {
			return session
		}
	}
	t.Fatalf("got %d sessions, want 1", len(sessions))
	return adaptertest.Session{}
}

func TestHooksRulesAndServerReachTheModel(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a agent) {
		l := lab.New(t, a.name)
		host := l.Host("ann")
		adapter := wire(t, host, a, lab.Program("standin"))
		cue := l.Model.Scene("Count the quantity.", slices.Concat(
			a.edit(host, totalLine, totalLine+" // forbidden"),
			a.edit(host, totalLine, totalLine+" * it.Qty"),
			a.call("whoami", map[string]any{}),
		)...)
		host.Run(append(a.headless, cue)...)

		session, seen := onlySession(t, adapter), l.Model.Last(cue)
		id, file := session.ID.Session, host.Checkout+"/cart/cart.go"
		for _, text := range []string{
			"Working beside other agents",
			"] start in " + id, "] prompt in " + id, "] stop in " + id, "] refused",
			"] before-tool in " + id + " of " + file, "] after-tool in " + id + " of " + file,
			fmt.Sprintf("on ann you are %s:%s, alive true", a.name, id),
		} {
			wantCount(t, seen, text, 1)
		}
		adaptertest.Equal(t, "prompts", []string{cue}, session.Texts(model.EntryPrompt))
		if edits := session.Edits(); len(edits) != 1 || edits[0].Path != file {
			t.Errorf("edits = %+v, want only the one that was let through", edits)
		}
		injected := strings.Join(session.Texts(model.EntryInjected), "\n")
		for _, phase := range []string{"start", "prompt", "after-tool", "stop"} {
			if !strings.Contains(injected, "] "+phase+" in "+id) {
				t.Errorf("the transcript lacks the %s hook's text:\n%s", phase, injected)
			}
		}
	})
}

func TestAgentWorksAfterTheBinaryIsGone(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a agent) {
		l := lab.New(t, a.name)
		host := l.Host("ann")
		wire(t, host, a, filepath.Join(host.Home, "it's gone", "agentsync"))
		cue := l.Model.Scene("Count the quantity.", a.edit(host, totalLine, totalLine+" * it.Qty")...)
		host.Run(append(a.headless, cue)...)
		wantCount(t, l.Model.Last(cue), " hook "+a.name, 0) // a hook that fails is quoted
		if !strings.Contains(host.Read("shop/cart/cart.go"), "* it.Qty") {
			t.Error("the edit was not made")
		}
	})
}

func TestSleepingHookDoesNotHoldUpAHeadlessRun(t *testing.T) {
	l := lab.New(t, claudeCode.name)
	host := l.Host("ann")
	wire(t, host, claudeCode, lab.Program("standin"))
	host.Run("mkfifo", filepath.Join(host.Home, "wake"))
	host.Vars["CLAUDE_CODE_ENTRYPOINT"] = "cli" // as when an interactive session starts it
	adaptertest.Equal(t, "answer", "Done.\n", host.Run(append(claudeCode.headless, "Say hello.")...))
}

func TestSummaryRunsNoHookAndLeavesNoSession(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a agent) {
		l := lab.New(t, a.name)
		host := l.Host("ann")
		adapter := a.construct(adaptertest.Env(host.Home))
		for _, state := range []string{"before the install", "after it"} {
			output := host.Pipe("Said "+state, adapter.(adapters.Summariser).Summarise("Sum it up.")...)
			adaptertest.Equal(t, "answer", "Done.", strings.TrimSpace(output))
			seen := l.Model.Last("")
			wantCount(t, seen, "Said "+state, 1)
			wantCount(t, seen, "Sum it up.", 1)
			wantCount(t, seen, "] prompt in ", 0)
			wire(t, host, a, lab.Program("standin"))
		}
		adaptertest.Equal(t, "sessions", nil, adaptertest.Load(adapter).Sessions())
	})
}

func TestIdleSessionIsWoken(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a agent) {
		const news = model.Marker + " The tax has changed."
		l := lab.New(t, a.name, "tmux")
		host := l.Host("ann")
		adapter := wire(t, host, a, lab.Program("standin"))
		pipe := filepath.Join(host.Home, "wake")
		host.Run("mkfifo", pipe)
		cue := l.Model.Scene("Say hello.", lab.Turn{Text: "Hello."}, lab.Turn{Text: "Nothing more."})
		screen := host.Terminal(append(a.interactive, adapter.(adapters.Launcher).Launch(cue)[1:]...)...)
		lab.Eventually(t, "the first turn to end", func() bool {
			return strings.Contains(screen(), "Nothing more.")
		})

		if waker, ok := adapter.(adapters.Waker); ok {
			host.Run(waker.Wake(onlySession(t, adapter).ID.Session, news)...)
		} else {
			host.Pipe(news, "tee", pipe)
		}
		lab.Eventually(t, "the wake-up to be answered and recorded", func() bool {
			injected := strings.Join(onlySession(t, adapter).Texts(model.EntryInjected), "\n")
			return strings.Contains(l.Model.Last(cue), news) && strings.Contains(injected, news)
		})
		adaptertest.Equal(t, "prompts", []string{cue}, onlySession(t, adapter).Texts(model.EntryPrompt))
	})
}
