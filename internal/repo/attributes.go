package repo

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Attributes are what .gitattributes says of a file that bears on conflicts.
type Attributes struct {
	Union     bool // git keeps both sides' lines, and never stops
	Generated bool
}

// Attributes returns those of the paths that have any. Most repositories set
// none, so git is asked only if a file at the top mentions one.
func (p Place) Attributes(ctx context.Context, paths []string) map[string]Attributes {
	top, _ := os.ReadFile(filepath.Join(p.Root, ".gitattributes"))
	private, _ := os.ReadFile(filepath.Join(p.CommonDir, "info", "attributes"))
	if rules := slices.Concat(top, private); !bytes.Contains(rules, []byte("merge=")) && !bytes.Contains(rules, []byte("linguist-generated")) {
		return nil
	}
	output, _ := p.gitWithInput(ctx, strings.Join(paths, "\x00")+"\x00", "check-attr", "-z", "--stdin", "merge", "linguist-generated")
	found := map[string]Attributes{}
	for fields := strings.Split(output, "\x00"); len(fields) >= 3; fields = fields[3:] {
		path, name, value := fields[0], fields[1], fields[2]
		found[path] = Attributes{
			Union:     found[path].Union || name == "merge" && value == "union",
			Generated: found[path].Generated || name != "merge" && (value == "set" || value == "true"),
		}
	}
	return found
}
