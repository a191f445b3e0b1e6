//go:build unix

package acceptance

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/internal/base/model"
	"agentsync/internal/testkit/adaptertest"
	"agentsync/internal/testkit/testbed"
)

func TestQwenCodeIsWokenThroughItsInbox(t *testing.T) {
	ann := solo(t)
	hook := func(event string) testbed.Result {
		const payload = `{"session_id":"s","cwd":%q,"notification_type":"idle_prompt","prompt":"Go","submitted_prompt":"Go"}`
		return ann.Pipe(fmt.Sprintf(payload, ann.Dir), "hook", "qwen", event)
	}
	hook("SessionStart")
	ann.Run("send", "--wake", "--to", "qwen:s", "Main is frozen.")
	adaptertest.Equal(t, "a headless run's hook", testbed.Result{}, hook("Sleep"))

	dir, err := os.MkdirTemp("", "inbox") // a test's own folder is too long for a socket's address
	adaptertest.Equal(t, "error", nil, err)
	defer os.RemoveAll(dir)
	socket := filepath.Join(dir, "7.sock")
	ann.Vars["QWEN_CODE_MESSAGING_SOCKET"], ann.Vars["QWEN_CODE_MESSAGING_TOKEN"] = socket, "c0ffee"
	hook("Sleep")
	adaptertest.Equal(t, "with nobody listening", model.Queued, inbox(ann)[0].State)

	listener, err := net.Listen("unix", socket)
	adaptertest.Equal(t, "error", nil, err)
	defer listener.Close()
	adaptertest.Equal(t, "what the hook printed", testbed.Result{}, hook("Sleep"))
	conn, err := listener.Accept()
	adaptertest.Equal(t, "error", nil, err)
	defer conn.Close()
	posted, _ := io.ReadAll(conn)
	greeting, frame, _ := strings.Cut(string(posted), "\n")
	adaptertest.Equal(t, "greeting", `{"msgV":1,"type":"auth","token":"c0ffee"}`, greeting)
	adaptertest.Equal(t, "frame", `[1,"user","s","user"]`, gjson.Get(frame, "[msgV,type,toSessionId,message.role]").Raw)
	testbed.WantText(t, gjson.Get(frame, "message.content").Str, "> Main is frozen.")
	testbed.Eventually(t, "the delivery", func() bool { return inbox(ann)[0].Read })

	hook("StopFailure")
	hook("Notification")
	testbed.WantText(t, ann.Try("send", "--wake", "--to", "qwen:s", "Again.").Stderr, "its last turn failed")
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
