//go:build unix

package opencode_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/testkit/adaptertest"
)

func TestPlugin(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("the plugin needs Node to run")
	}
	const unharmed = "parts: fix it\nrefusal: none\noutput: edited\nshell: s\n"
	for name, c := range map[string]struct{ binary, want string }{
		"answers": {
			`printf '{"context":"%s","refusal":"%s"}' "$3" "$(grep -o '"session":"s","subagent":"child"' | tr -d '"')"`,
			"parts: fix it|start\nprompt\nrefusal: session:s,subagent:child\noutput: edited|after-tool\nshell: s\nwoken: plan sleep\n",
		},
		"says nothing":    {`exit 0`, unharmed},
		"prints nonsense": {`echo null; exit 3`, unharmed},
		"hangs":           {`[ "$3" != before-tool ] || exec tail -f /dev/null`, unharmed},
		"is gone":         {"", unharmed},
	} {
		t.Run("the binary "+name, func(t *testing.T) {
			dir := t.TempDir()
			binary, plugin := filepath.Join(dir, "agentsync"), filepath.Join(dir, "plugin.mjs")
			if c.binary != "" {
				adaptertest.Equal(t, "error", nil, os.WriteFile(binary, []byte("#!/bin/sh\n"+c.binary), 0o700))
			}
			adaptertest.Write(t, plugin, newAgent(dir).Wiring(adapters.Target{Binary: binary}).Settings[1].Value.(string))
			output, err := exec.CommandContext(t.Context(), "node", "testdata/drive.mjs", plugin).CombinedOutput()
			adaptertest.Equal(t, "error", nil, err)
			adaptertest.Equal(t, "what the plugin did", c.want, string(output))
		})
	}
}

func TestPluginEndsWhatATerminalHasLeftButNothingOfAServers(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("the plugin needs Node to run")
	}
	const logs = `#!/bin/sh
read -r payload; session=${payload#*:\"}
case $3$payload in prompt*'"cleared":true'*|end*) echo "$3 ${session%%\"*}" >> "$0.log"; esac`
	for argument, want := range map[string]string{"/repo": "prompt second\nend second\n", "serve": ""} {
		dir := t.TempDir()
		binary, plugin := filepath.Join(dir, "agentsync"), filepath.Join(dir, "plugin.mjs")
		adaptertest.Equal(t, "error", nil, os.WriteFile(binary, []byte(logs), 0o700))
		adaptertest.Write(t, plugin, newAgent(dir).Wiring(adapters.Target{Binary: binary}).Settings[1].Value.(string))
		adaptertest.Equal(t, "error", nil, exec.CommandContext(t.Context(), "node", "testdata/leave.mjs", plugin, argument).Run())
		logged, _ := os.ReadFile(binary + ".log")
		adaptertest.Equal(t, argument, want, string(logged))
	}
}

func TestPluginKeepsTheQuestionsAfterAWildcard(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("the plugin needs Node to run")
	}
	plugin := filepath.Join(t.TempDir(), "plugin.mjs")
	adaptertest.Write(t, plugin, newAgent(t.TempDir()).Wiring(adapters.Target{}).Settings[1].Value.(string))
	const configure = `const [plugin, text] = process.argv.slice(1), config = JSON.parse(text);
		await (await (await import(plugin)).Agentsync({})).config(config);
		process.stdout.write(JSON.stringify(config));`
	spell := strings.NewReplacer("TAKE", `"agentsync_take_changes"`, "TRY*", `"agentsync_try_merge*"`, "TRY", `"agentsync_try_merge"`).Replace
	for merged, want := range map[string]string{ // none if it is to stay
		`{}`: `{"permission":{TAKE:"ask",TRY:"ask"}}`,
		`{"permission":{TAKE:"ask",TRY:"deny","agentsync_*":{"*":"allow"}}}`:           `{"permission":{"agentsync_*":{"*":"allow"},TAKE:"ask",TRY:"deny"}}`,
		`{"permission":{TAKE:"ask",TRY:"ask",TRY*:"allow","*":"allow"}}`:               `{"permission":{TRY:"ask",TRY*:"allow","*":"allow",TAKE:"ask"}}`,
		`{"permission":{"*":"ask"},"agent":{"a":{"permission":{"*":"allow"}},"b":{}}}`: `{"permission":{"*":"ask"},"agent":{"a":{"permission":{"*":"allow",TAKE:"ask",TRY:"ask"}},"b":{}}}`,
		`{"permission":{TAKE:"allow",TRY:"allow","*":"allow"}}`:                        "",
		`{"permission":{TAKE:"ask",TRY:"ask","*":"deny","(":"allow"}}`:                 "",
	} {
		output, err := exec.CommandContext(t.Context(), "node", "--input-type=module", "-e", configure, plugin, spell(merged)).CombinedOutput()
		adaptertest.Equal(t, "error", nil, err)
		adaptertest.Equal(t, merged, spell(cmp.Or(want, merged)), string(output))
	}
}
