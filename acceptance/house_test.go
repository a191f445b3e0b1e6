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
)

// layers are those of docs/architecture.md, from the top. A package that is
// not named is a service.
var layers = [][]string{
	{"cmd", "mcp", "internal/ui", "internal/demo", "internal/doctor", "internal/stage", "internal/testbed", "e2e", "faults", "bench"},
	{"node"},
	{"internal/client", "internal/render"},
	{},
	{"adapters"},
	{"internal/model", "internal/text", "internal/repo", "internal/readonly", "internal/safewrite", "internal/wire",
		"internal/paths", "internal/proc", "internal/linediff", "internal/version"},
}

func layerOf(pkg string) int {
	const services = 3
	for i, layer := range layers {
		if slices.ContainsFunc(layer, func(name string) bool { return strings.HasPrefix(pkg+"/", "agentsync/"+name+"/") }) {
			return i
		}
	}
	return services
}

func goList(t *testing.T, format string) []string {
	t.Helper()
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
			if strings.HasPrefix(imported, "agentsync/") && layerOf(imported) < layerOf(names[0]) {
				t.Errorf("%s imports %s, which is above it", names[0], imported)
			}
			if names[0] == "agentsync/conflicts" && slices.Contains([]string{"os", "os/exec", "net", "agentsync/internal/repo"}, imported) {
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
