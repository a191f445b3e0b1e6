//go:build unix

package acceptance

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"agentsync/internal/testkit/adaptertest"
	"agentsync/internal/testkit/testbed"
)

func TestASessionThatCannotBeWokenIsNotToldToEndItsTurn(t *testing.T) {
	ann := solo(t)
	ann.Run("task", "add", "tax", "--queue")
	payload := fmt.Sprintf(`{"session_id":"s","session":"s","cwd":%q,"prompt":"Go","wakeable":true}`, ann.Dir)
	ann.Pipe(payload, "hook", "gemini", "BeforeAgent")
	ann.Pipe(payload, "hook", "opencode", "prompt")
	notify := func(ref string) string { return ann.Run("wait", "task", "tax", "--notify", "--session", ref) }
	testbed.WantText(t, notify("gemini:s"), "may not wake, since no hook", "do not end your turn")
	testbed.WantText(t, notify("opencode:s"), "End your turn: a message will wake this session")
}

// copilotSDK stands in for Copilot CLI. It prints each prompt, and ends its turn without a hook, as an interruption does.
const copilotSDK = `import { execFileSync } from "node:child_process";
let onIdle, turns = 0;
export const joinSession = async () => ({
	sessionId: "s",
	capabilities: { ui: { elicitation: process.argv[2] === "terminal" } },
	on: (event, handler) => { if (event === "session.idle") onIdle = handler; },
	send: async ({ prompt }) => {
		console.log(prompt);
		if (++turns === 2) process.exit();
		execFileSync(process.argv[3], ["hook", "copilot", "userPromptSubmitted"], { input: JSON.stringify({ sessionId: "s", prompt }) });
		execFileSync(process.argv[3], ["send", "--wake", "--to", "copilot:s", "The fee has changed."]);
		onIdle();
	},
});`

func TestCopilotCLIIsWokenByItsExtension(t *testing.T) {
	node, err := exec.LookPath("node")
	testbed.Require(t, err)
	ann := solo(t)
	ann.Run("install", "--agent", "copilot")
	sdk := filepath.Join(ann.Home, "node_modules", "@github", "copilot-sdk")
	ann.Write(filepath.Join(sdk, "package.json"), `{"exports":{"./extension":"./sdk.mjs"}}`)
	ann.Write(filepath.Join(sdk, "sdk.mjs"), copilotSDK)
	run := func(mode string) string {
		extension := filepath.Join(ann.Home, ".copilot", "extensions", "agentsync", "extension.mjs")
		printed, err := ann.Host.Run(t.Context(), ann.Dir, node, extension, mode, testbed.Program(t))
		adaptertest.Equal(t, "error", nil, err)
		return printed
	}
	payload := fmt.Sprintf(`{"sessionId":"s","cwd":%q}`, ann.Dir)
	ann.Pipe(payload, "hook", "copilot", "sessionStart")
	ann.Run("send", "--wake", "--to", "copilot:s", "Main is frozen.")
	ann.Pipe(payload, "hook", "copilot", "sessionEnd") // the extension finds it resumed
	adaptertest.Equal(t, "a one-shot run", "", run("headless"))
	testbed.WantText(t, run("terminal"), "> Main is frozen.", "> The fee has changed.")
}
