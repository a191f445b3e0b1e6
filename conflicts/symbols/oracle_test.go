package symbols_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"agentsync/conflicts/symbols"
)

var (
	oracles = flag.String("oracles", "", "glob of JSON files with another parser's answers; see docs/symbols.md")
	minimum = flag.Float64("minimum", 97, "the least agreement that passes, in percent")
)

// TestAgreementWithOracle scores Outline on any files that another parser has read.
func TestAgreementWithOracle(t *testing.T) {
	if *oracles == "" {
		t.Skip("needs -oracles")
	}
	paths, err := filepath.Glob(*oracles)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s (%v)", *oracles, err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var answers map[string][]symbols.Symbol
			if err := json.Unmarshal(readFile(t, path), &answers); err != nil {
				t.Fatal(err)
			}
			var agreed, missed, invented int
			for file, want := range answers {
				got := symbols.Outline(file, readFile(t, filepath.Join(filepath.Dir(path), file)))
				lost, extra := without(want, got), without(got, want)
				agreed, missed, invented = agreed+len(want)-len(lost), missed+len(lost), invented+len(extra)
				if len(lost)+len(extra) > 0 {
					t.Logf("%s: missed %q, false %q", file, lost, extra)
				}
			}
			score := 100 * float64(agreed) / float64(max(1, agreed+missed+invented))
			t.Logf("%d files: %d agreed, %d missed, %d false: %.2f%%", len(answers), agreed, missed, invented, score)
			if score < *minimum {
				t.Errorf("agreement is below %v%%", *minimum)
			}
		})
	}
}

// without lists the symbols of a that b lacks, going by name and lines.
func without(a, b []symbols.Symbol) []string {
	key := func(s symbols.Symbol) string { return fmt.Sprintf("%s %d-%d", s.Name, s.Start, s.End) }
	have := map[string]int{}
	for _, s := range b {
		have[key(s)]++
	}
	var rest []string
	for _, s := range a {
		if have[key(s)]--; have[key(s)] < 0 {
			rest = append(rest, key(s))
		}
	}
	return rest
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
