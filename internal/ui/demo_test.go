//go:build unix

package ui_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/internal/testkit/testbed"
)

func TestTheDemoEndsInADashboard(t *testing.T) {
	t.Parallel()
	ann := testbed.New(t).Host("ann")
	scratch := t.TempDir()
	ann.Vars["TMPDIR"] = scratch
	output, err := os.Create(filepath.Join(ann.Home, "output"))
	check(t, err)
	defer output.Close()
	demo := ann.Command(t.Context(), ann.Dir, "agentsync", "demo", "--ui", "--no-open")
	demo.Stdout, demo.Stderr = output, output
	check(t, demo.Start())
	defer func() {
		err := errors.Join(demo.Process.Signal(os.Interrupt), demo.Wait())
		if left, _ := os.ReadDir(scratch); err != nil || len(left) > 0 {
			t.Errorf("after Ctrl-C: %v, leaving %v\n%s", err, left, ann.Read(output.Name()))
		}
	}()

	d := awaitLink(t, func() string { return ann.Read(output.Name()) })
	conflict := gjson.Get(d.get("/api/conflicts"), "conflicts.0")
	lines := gjson.Get(d.get("/api/lines?id="+conflict.Get("id").Str), "sides")
	if conflict.Get("kind").Str != "merge" || !strings.Contains(lines.Raw, withDiscount) || !strings.Contains(lines.Raw, "item.Qty / 10 * 10") {
		t.Errorf("the conflict is %s, with the lines %s", conflict.Raw, lines.Raw)
	}
	if inbox := d.get("/api/inbox"); gjson.Get(inbox, "messages.#").Int() != 1 {
		t.Errorf("the inbox is %s", inbox)
	}
}
