package acceptance

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/registry"
	"agentsync/internal/testkit/testbed"
)

// layers are those of docs/architecture.md, from the top. The longest pattern
// that fits a package decides its layer.
var layers = [][]string{
	{"cmd", "mcp", "acceptance", "e2e", "faults", "bench", "internal/(client|hookclient|render|ui|install|demo|testkit)"},
	{"node"},
	{"internal/(hooks|overview|erasure)"},
	{"internal/handoff"},
	{"internal/alerts"},
	{"internal/tasks"},
	{"internal/landing"},
	{"internal/mail"},
	{"internal/team"},
	{"internal/checkouts"},
	{"internal/sessions"},
	{"internal/(index|team/sharing)"},
	{"internal/service"},
	{"bus", "kv", "conflicts", "adapters/registry", "internal/(api|config|projects|team/privacy)"},
	{"adapters"},
	{"internal/"},
}

func layerOf(t *testing.T, pkg string) int {
	t.Helper()
	layer, longest := -1, 0
	for i, names := range layers {
		for _, name := range names {
			if regexp.MustCompile("^agentsync/"+name+`(\b|$)`).MatchString(pkg) && len(name) > longest {
				layer, longest = i, len(name)
			}
		}
	}
	if layer < 0 {
		t.Fatalf("%s is in no layer", pkg)
	}
	return layer
}

func goList(t *testing.T, format string) []string {
	t.Helper()
	if err := testbed.DependOnSource("agentsync/..."); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command("go", "list", "-f", format, "agentsync/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func TestImportsPointOneWay(t *testing.T) {
	t.Parallel()
	for _, line := range goList(t, `{{.ImportPath}} {{join .Imports " "}}`) {
		names := strings.Fields(line)
		for _, imported := range names[1:] {
			if strings.HasPrefix(imported, "agentsync/") && layerOf(t, imported) < layerOf(t, names[0]) {
				t.Errorf("%s imports %s, which is above it", names[0], imported)
			}
			if strings.HasPrefix(names[0], "agentsync/conflicts") && slices.Contains([]string{"os", "os/exec", "net", "agentsync/internal/git"}, imported) {
				t.Errorf("the conflict rules import %s, and must be free of I/O", imported)
			}
		}
	}
}

func TestNoAgentIsNamedOutsideTheAdapters(t *testing.T) {
	t.Parallel()
	var names []string
	for _, adapter := range registry.All(adapters.Env{}) {
		names = append(names, adapter.Info().Name)
	}
	// A cursor is also a place in a stream, so only the quoted word counts for it.
	named := regexp.MustCompile(`"cursor"|(?i)\b(` + strings.Join(slices.DeleteFunc(names, func(name string) bool { return name == "cursor" }), "|") + `)\b`)
	for _, line := range goList(t, `{{.ImportPath}}|{{.Dir}}|{{join .GoFiles "|"}}`) {
		fields := strings.Split(line, "|")
		if strings.HasPrefix(fields[0], "agentsync/adapters") || strings.HasPrefix(fields[0], "agentsync/e2e") {
			continue
		}
		for _, file := range fields[2:] {
			content, _ := os.ReadFile(filepath.Join(fields[1], file))
			if found := named.Find(content); found != nil {
				t.Errorf("%s/%s names %s", fields[0], file, found)
			}
		}
	}
}

func TestOnlyOnePackageRunsGit(t *testing.T) {
	t.Parallel()
	runsGit := regexp.MustCompile(`exec\.Command(Context)?\(([^,"]+, )?"git"`)
	exempt := regexp.MustCompile(`^agentsync/(internal/git|internal/testkit/.*|e2e/.*)$`)
	for _, line := range goList(t, `{{.ImportPath}}|{{.Dir}}|{{join .GoFiles "|"}}`) {
		fields := strings.Split(line, "|")
		for _, file := range fields[2:] {
			content, _ := os.ReadFile(filepath.Join(fields[1], file))
			if runsGit.Match(content) && !exempt.MatchString(fields[0]) {
				t.Errorf("%s/%s starts git itself, and not through internal/git", fields[0], file)
			}
		}
	}
}
