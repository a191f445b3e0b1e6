package install

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"agentsync/adapters"
	"agentsync/internal/testkit/adaptertest"
)

var (
	member  = adapters.Setting{Form: adapters.FormMember, Key: []string{"servers", "agentsync"}, Value: map[string]any{"x": "a&b"}}
	element = adapters.Setting{Form: adapters.FormElement, Key: []string{"allow"}, Value: "ours"}
	table   = adapters.Setting{Form: adapters.FormTable, Key: member.Key, Value: member.Value}
	block   = adapters.Setting{Form: adapters.FormBlock, Value: "Rules."}
)

var layouts = []struct {
	setting       adapters.Setting
	before, after string
}{
	{member, "{\r\n\t\"a\": 1 // why\r\n}", "{\r\n\t\"a\": 1, // why\r\n\t\"servers\": {\r\n\t\t\"agentsync\": {\r\n\t\t\t\"x\": \"a&b\"\r\n\t\t}\r\n\t}\r\n}"},
	{member, `{"servers":{"b":1e999}}`, `{"servers":{"b":1e999, "agentsync": {"x":"a&b"}}}`},
	{element, "{\"allow\": [\n    \"a\",\n    // \"b\",\n]}", "{\"allow\": [\n    \"a\",\n    // \"b\",\n    \"ours\",\n]}"},
	{element, `{"allow": ["a"], "allow": ["b"]}`, `{"allow": ["a"], "allow": ["b", "ours"]}`},
	{table, "a = '''\n[servers.agentsync]\n'''\n", "a = '''\n[servers.agentsync]\n'''\n\n[servers.agentsync]\nx = 'a&b'\n"},
	{table, "servers = { b = 1 }\n", "servers = {agentsync = {x = 'a&b'}, b = 1 }\n"},
	{table, "servers.b.c = 1\r\n", "servers.b.c = 1\r\n\r\n[servers.agentsync]\r\nx = 'a&b'\r\n"},
	{block, "# Mine\n", "# Mine\n\n<!-- agentsync:begin -->\nRules.\n<!-- agentsync:end -->\n"},
}

func TestAddFollowsTheLayoutAndRemoveUndoesIt(t *testing.T) {
	for _, c := range layouts {
		added, err := addSetting(c.before, c.setting)
		adaptertest.Equal(t, "added", c.after, added)
		removed, again := removeSetting(added, c.setting, keyDepth(c.before, c.setting))
		adaptertest.Equal(t, "removed", c.before, removed)
		if err := errors.Join(err, again); err != nil {
			t.Error(err)
		}
	}
}

func TestRemoveSparesNeighbours(t *testing.T) {
	for _, c := range []struct {
		setting       adapters.Setting
		before, after string
	}{
		{element, "{\"allow\": [ // why\n\"ours\", \"b\", \"ours\"]}", "{\"allow\": [ // why\n\"b\"]}"},
		{table, "[servers]\nagentsync = { x = 1 } # ours\nb = 2\n", "[servers]\nb = 2\n"},
		{table, "[ 'servers' . \"agentsync\" ]\nx = [\n1,\n]\n# about b\n[servers.b]\n", "# about b\n[servers.b]\n"},
	} {
		got, _ := removeSetting(c.before, c.setting, 0)
		adaptertest.Equal(t, "removed", c.after, got)
	}
}

func TestUsersOwnScriptLinesAreNeverLost(t *testing.T) {
	const ours = "#!/bin/sh\n# Ours.\ntest ! -x /old || /old hook any Stop\n"
	moved := strings.ReplaceAll(ours, "/old", "/new")
	script := adapters.Setting{Form: adapters.FormScript, Value: moved}
	updated, _ := addSetting(ours+"make lint\n", script)
	adaptertest.Equal(t, "updated", moved+"make lint\n", updated)
	removed, _ := removeSetting(updated, script, 0)
	adaptertest.Equal(t, "removed", "#!/bin/sh\nmake lint\n", removed)
	for _, own := range []string{"make lint", "make lint; agentsync send done"} {
		_, err := addSetting(own, script)
		if left, _ := removeSetting(own, script, 0); err == nil || left != own {
			t.Errorf("%q: error %v, left %q", own, err, left)
		}
	}
}

func meaning(text string) (value any) {
	if standard, err := hujson.Standardize([]byte(text)); err == nil {
		_ = json.Unmarshal(standard, &value)
	}
	return value
}

func FuzzEdits(f *testing.F) {
	for _, c := range layouts {
		f.Add(c.before)
		f.Add(c.after)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, setting := range []adapters.Setting{member, element, table, block} {
			added, err := addSetting(text, setting)
			if err != nil {
				continue
			}
			if twice, err := addSetting(added, setting); err != nil || twice != added {
				t.Fatalf("a second Add turned %q into %q: %v", added, twice, err)
			}
			depth := keyDepth(text, setting)
			removed, err := removeSetting(added, setting, depth)
			if err != nil && setting.Form != adapters.FormBlock {
				t.Fatalf("Remove from %q: %v", added, err)
			}
			if want := meaning(text); want != nil && depth == 0 && setting.Form <= adapters.FormElement && !strings.HasPrefix(text, "\ufeff") {
				adaptertest.Equal(t, "meaning", want, meaning(removed))
			}
		}
	})
}
