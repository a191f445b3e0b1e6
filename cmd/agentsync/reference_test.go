package main

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/internal/client"
	"agentsync/internal/self"
	"agentsync/mcp"
)

var update = flag.Bool("update", false, "write docs/reference.md")

func root() *cobra.Command { return newRoot(newApp(nil, io.Discard, io.Discard)) }

func allCommands(command *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{command}
	for _, child := range command.Commands() {
		all = append(all, allCommands(child)...)
	}
	return all
}

func describeCommand(out io.Writer, command *cobra.Command) {
	_, arguments, _ := strings.Cut(command.Use, " ")
	about := command.Short + "."
	if command.Long != "" {
		about = command.Long
	}
	fmt.Fprintf(out, "\n### %s\n\n%s\n", strings.TrimSpace(command.CommandPath()+" "+arguments), about)
	heading := "\n| Flag | |\n| --- | --- |\n"
	command.LocalFlags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		row := strings.NewReplacer("|", `\|`)
		fmt.Fprintf(out, "%s| `%s` | %s |\n", heading, row.Replace(strings.TrimSpace("--"+f.Name+" "+value)), row.Replace(usage))
		heading = ""
	})
}

func listTools(t *testing.T) []gjson.Result {
	var response bytes.Buffer
	request := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}` + "\n")
	if err := mcp.Serve(t.Context(), client.Client{Home: self.HomeAt(t.TempDir()), NoStart: true}, request, &response); err != nil {
		t.Fatal(err)
	}
	return gjson.Get(response.String(), "result.tools").Array()
}

func describeTools(t *testing.T, out io.Writer) {
	fmt.Fprint(out, "\n## MCP tools\n\nAn argument with `?` is optional. `sessionId` and `ref` take any form of ref.\n\n| Tool | Arguments | |\n| --- | --- | --- |\n")
	for _, tool := range listTools(t) {
		var required, optional []string
		for name := range tool.Get("inputSchema.properties").Map() {
			if strings.Contains(tool.Get("inputSchema.required").Raw, `"`+name+`"`) {
				required = append(required, "`"+name+"`")
			} else {
				optional = append(optional, "`"+name+"?`")
			}
		}
		slices.Sort(required)
		slices.Sort(optional)
		fmt.Fprintf(out, "| `%s` | %s | %s |\n", tool.Get("name"), strings.Join(append(required, optional...), ", "), tool.Get("description"))
	}
}

func TestTheReferenceIsCurrent(t *testing.T) {
	const file = "../../docs/reference.md"
	var want bytes.Buffer
	want.WriteString("# Commands and MCP tools\n\n<!-- Written by: go test ./cmd/agentsync -update -->\n\n" +
		"Exit status: 0 done, 1 failed, 2 wrong usage. [JSON](json.md) lists what `--json` prints.\n")
	top := root()
	describeCommand(&want, top)
	for _, group := range top.Groups() {
		fmt.Fprintf(&want, "\n## %s\n", group.ID)
		for _, child := range top.Commands() {
			for _, command := range allCommands(child) {
				if child.GroupID == group.ID && !child.Hidden && child.Name() != "completion" && child.Name() != "help" { // those are in cobra's words
					describeCommand(&want, command)
				}
			}
		}
	}
	describeTools(t, &want)
	if *update {
		if err := os.WriteFile(file, want.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(file); !bytes.Equal(got, want.Bytes()) {
		t.Fatal("docs/reference.md is out of date: go test ./cmd/agentsync -update")
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, command := range allCommands(root()) {
		if !command.Hidden && !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("%s has no example", command.CommandPath())
		}
	}
}

// Hints stand between backquotes, in the source and in the docs alike.
func TestHintsNameCommandsAndFlagsThatExist(t *testing.T) {
	hint := regexp.MustCompile("(?:`|\\\\n  |\"  )agentsync ([a-z-][^`\"\\\\\n]*)")
	checked := 0
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if extension := filepath.Ext(path); extension != ".go" && extension != ".md" && extension != ".js" || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		content, err := os.ReadFile(path)
		for _, match := range hint.FindAllStringSubmatch(string(content), -1) {
			top := root()
			top.InitDefaultCompletionCmd()
			top.InitDefaultHelpCmd()
			line, _, _ := strings.Cut(match[1], "&&")
			command, rest, err := top.Find(strings.Fields(line))
			if checked++; err != nil {
				t.Errorf("%s: agentsync %s: %v", path, line, err)
			}
			command.InitDefaultHelpFlag()
			for _, word := range rest {
				word, _, _ = strings.Cut(word, "=")
				if name, isFlag := strings.CutPrefix(word, "--"); isFlag && name != "" && command.Flag(name) == nil {
					t.Errorf("%s: agentsync %s: no flag %s", path, line, word)
				}
			}
		}
		return err
	})
	if err != nil || checked < 100 {
		t.Fatalf("checked %d hints: %v", checked, err)
	}
}

func TestInstallApprovesEveryToolButTheOneThatWrites(t *testing.T) {
	var served []string
	for _, tool := range listTools(t) {
		served = append(served, tool.Get("name").Str)
	}
	known := append(adapters.ApprovedTools(), adapters.WritingTool)
	if !slices.Equal(slices.Sorted(slices.Values(served)), slices.Sorted(slices.Values(known))) {
		t.Errorf("the server has %v, and install knows %v", served, known)
	}
}
