package hooks_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentsync/internal/rpc"
	"agentsync/internal/service"
	"agentsync/internal/testkit/servicetest"
	"agentsync/internal/text"
)

// hook runs an agent's hook with a payload of its own dialect, and returns all that it prints.
func (f fixture) hook(agent, event, payload string) string {
	c := &service.Call{Ctx: f.Ctx, Request: rpc.Request{Vars: f.Vars}}
	result := servicetest.Must(f.Hooks.Answer(c, rpc.HookArgs{Agent: agent, Event: event, Payload: []byte(payload), Deadline: time.Now().Add(time.Hour)}))
	if c.OnAck != nil {
		c.OnAck(true)
	}
	return result.Stdout + result.Stderr
}

func quoted(value string) string { return string(servicetest.Must(json.Marshal(value))) }

func TestACommandIsJudgedInTheFolderThatItsCallNames(t *testing.T) {
	f := serve(t)
	clean := f.Worktree("clean")
	owner := f.Session(f.Dir, "Add VAT")
	owner.Edit("cart.go", "return sum", "return sum * 2")
	f.prompt(owner)
	for _, call := range []struct{ agent, event, payload string }{
		{"opencode", "before-tool", `{"session":ID,"cwd":CWD,"tool":"bash","args":{"command":LINE,"workdir":DIR}}`},
		{"gemini", "BeforeTool", `{"session_id":ID,"cwd":CWD,"tool_name":"run_shell_command","tool_input":{"command":LINE,"dir_path":DIR}}`},
		{"qwen", "PreToolUse", `{"session_id":ID,"cwd":CWD,"tool_name":"run_shell_command","tool_input":{"command":LINE,"directory":DIR}}`},
		{"cursor", "preToolUse", `{"conversation_id":ID,"workspace_roots":[CWD],"tool_name":"Shell","tool_input":{"command":LINE,"working_directory":DIR}}`},
		{"kiro", "PreToolUse", `{"session_id":ID,"cwd":CWD,"tool_name":"shell","tool_input":{"command":LINE,"working_dir":DIR}}`},
		{"trae", "PreToolUse", `{"session_id":ID,"cwd":CWD,"tool_name":"RunCommand","tool_input":{"command":LINE,"cwd":DIR}}`},
	} {
		for _, c := range []struct {
			cwd, dir string
			paused   bool
		}{
			{clean, f.Dir, true}, {clean, servicetest.Must(filepath.Rel(clean, f.Dir)), true}, {f.Dir, "", true},
			{f.Dir, clean, false}, {f.Dir, servicetest.Must(filepath.Rel(f.Dir, clean)), false},
		} {
			fill := strings.NewReplacer("ID", quoted(text.NewID()), "CWD", quoted(c.cwd), "DIR", quoted(c.dir), "LINE", `"git reset --hard"`)
			if answer := f.hook(call.agent, call.event, fill.Replace(call.payload)); strings.Contains(answer, "cart.go") != c.paused {
				t.Errorf("%s in %s, with the folder %q: paused should be %t, and the answer is %q", call.agent, c.cwd, c.dir, c.paused, answer)
			}
		}
	}
}
