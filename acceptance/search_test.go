package acceptance

import (
	"fmt"
	"slices"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/testkit/adaptertest"
	"agentsync/internal/testkit/testbed"
)

// searchHits returns "ref/round" for each hit, sorted.
func searchHits(h *testbed.Host, args ...string) (hits []string) {
	for _, hit := range testbed.JSON[api.Matches](h, append([]string{"search"}, args...)...).Hits {
		hits = append(hits, fmt.Sprint(hit.Ref, "/", hit.Round))
	}
	slices.Sort(hits)
	return hits
}

func TestSearchAcrossAgents(t *testing.T) {
	ann := solo(t)
	first, second := ann.Unhooked("claude", "修复折扣 in the cart"), ann.Unhooked("codex", "Look around.")
	first.Edit("cart.go", addLine, addLine+" * item.Qty")
	second.Prompt("Explain the cart \x1b[31m please")
	second.Reply("It calls applyDiscount.")
	ann.Write(ann.Home+"/other/README", "")
	elsewhere := ann.In("other").Unhooked("claude", "Another cart.")

	one, two := first.Ref+"/1", second.Ref+"/2"
	for _, test := range []struct{ args, want []string }{
		{[]string{"折扣"}, []string{one}},
		{[]string{"apply_discount", "cart"}, []string{two}},
		{[]string{"cart"}, []string{one, two}},
		{[]string{"cart", "--agent", "codex"}, []string{two}},
		{[]string{"cart", "--file", "cart.go"}, []string{one}},
		{[]string{"cart", "--since", "1h"}, []string{one, two}},
		{[]string{"cart", "--until", "2020-01-01"}, nil},
		{[]string{"another"}, nil},
		{[]string{"another", "--all"}, []string{elsewhere.Ref + "/1"}},
		{[]string{`"*(`}, nil},
	} {
		adaptertest.Equal(t, fmt.Sprint(test.args), test.want, searchHits(ann, test.args...))
	}
	testbed.WantText(t, ann.Run("search", "cart", "--limit", "1"), "1 of 2 shown")
	testbed.WantText(t, ann.Run("search", "please"), "cart \uFFFD[31m please")
	testbed.WantText(t, ann.Run("show", "1"), second.Ref)
	wantFailure(t, ann.Try("search", "cart", "--agent", "nobody"), 2, "unknown agent")
	wantFailure(t, ann.Try("search", "cart", "--since", "soon"), 2, "--since")

	server := ann.MCP()
	testbed.WantText(t, server.Call("session_list", map[string]any{"query": "applyDiscount"}), second.Ref[:14])
	testbed.WantText(t, server.Call("session_list", map[string]any{"query": "zebra"}), "No session")
}
