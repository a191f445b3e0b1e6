package recorded_test

import (
	"testing"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

func TestPromptSeparatesInjectedText(t *testing.T) {
	prompt := func(text string) model.Entry { return model.Entry{Kind: model.EntryPrompt, Text: text} }
	alert := model.Entry{Kind: model.EntryInjected, Text: "[agentsync] a\n  b"}
	for text, want := range map[string][]model.Entry{
		" \n":                          nil,
		"fix it":                       {prompt("fix it")},
		"what is [agentsync] for?":     {prompt("what is [agentsync] for?")},
		"\n[agentsync] a\n  b":         {alert},
		"fix it\n\n[agentsync] a\n  b": {prompt("fix it"), alert},
		"[agentsync] a\n  b\nfix it":   {prompt("fix it"), alert},
	} {
		var b recorded.Builder
		b.Prompt(text)
		adaptertest.Equal(t, text, want, b.List)
	}
}

func TestResolveDropsEditsWithoutAPlace(t *testing.T) {
	edits := []model.Edit{{Path: "a.go", Op: model.OpModify}, {Path: "/b.go", Op: model.OpRename}, {Op: model.OpCreate}}
	adaptertest.Equal(t, "in a folder", []model.Edit{{Path: "/repo/a.go", Op: model.OpModify, CallID: "c"}}, recorded.ResolveEdits("/repo", "c", edits...))
	adaptertest.Equal(t, "in no folder", nil, recorded.ResolveEdits("", "c", edits...))
}
