package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

// capped runs a shell line in which each process, and a node that it starts, may have 1 GB.
func capped(t *testing.T, h *testbed.Host, line string) string {
	t.Helper()
	limit := "ulimit -d 1000000; "
	if testbed.Racing() {
		limit = "" // the race detector's shadow memory would count
	}
	output, _ := h.Command(t.Context(), h.Dir, "sh", "-c", limit+line, h.Program).CombinedOutput()
	if strings.Contains(string(output), "fatal error") {
		t.Fatalf("%s: %.300s", line, output)
	}
	return string(output)
}

func TestHugeInputIsRefusedUnderAMemoryCap(t *testing.T) {
	ann := newBed(t).Host("ann")
	capped(t, ann, `"$0" node start`)
	session, node := ann.Session("claude", "Add tax"), status(ann).PID

	args, payload := session.HookCall(adapters.HookEvent{Phase: adapters.PhaseBeforeTool, Command: "git " + strings.Repeat("$(", 1<<20), CallID: "deep"})
	ann.Write("../shell.json", string(payload))
	ann.Write("../deep.json", `{"session_id":"a","tool_input":`+strings.Repeat("[", 20<<20))
	hook := `"$0" ` + strings.Join(args, " ")
	ping, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": 7, "method": "ping"})
	for line, want := range map[string]string{
		`"$0" import /dev/zero`:                           "over 64 MiB",
		`yes | "$0" send --to person:bob -`:               "over the limit of 65536 bytes",
		`"$0" claim '` + strings.Repeat("{,}", 99) + `x'`: "at most 256 combinations",
		`"$0" claim $(seq 201)`:                           "at most 200 patterns",
		`"$0" claim '` + strings.Repeat("**/", 19) + `a.go' && "$0" claim --session ` + session.Ref + ` '` + strings.Repeat("**/", 19) + `b.go'`: "holds",
		fmt.Sprintf(`{ head -c 100000000 /dev/zero; echo; echo '%s'; } | "$0" mcp`, ping):                                                        `"id":7,"result"`,
		`yes | ` + hook + `; echo exit $?`:      "exit 0",
		hook + ` < ../shell.json; echo exit $?`: "exit 0",
		hook + ` < ../deep.json; echo exit $?`:  "exit 0",
	} {
		testbed.WantText(t, capped(t, ann, line), want)
	}

	// A hole reads as zeros, and takes no disk.
	info, err := os.Stat(session.Transcript)
	check(t, err)
	check(t, os.Truncate(session.Transcript, info.Size()+300<<20))
	capped(t, ann, "echo >> "+session.Transcript)
	session.Prompt("Go on")
	listing := testbed.JSON[api.Listing](ann, "list")
	if testbed.WantText(t, fmt.Sprint(listing.Problems), "limit of 128 MiB"); listing.Sessions[0].Rounds != 2 || status(ann).PID != node {
		t.Errorf("the node was replaced, or a round lost: %+v", listing)
	}
}
