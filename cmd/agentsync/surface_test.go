package main

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"golang.org/x/tools/go/packages"

	"agentsync/internal/testkit/testbed"
)

var record = flag.String("record", "", "write this version's surface to a `file`")

// surface is what other programs may rely on, one promise a line.
type surface []string

func (s *surface) add(words ...any) { *s = append(*s, strings.TrimSpace(fmt.Sprintln(words...))) }

// sinceRecorded follows the Go names that have changed, and drops a field that was cleared before every printing.
var sinceRecorded = strings.NewReplacer(
	"api.Brief ", "api.GetBrief ", "doctor.Report ", "install.Diagnosis ", "json api.Summary .answers string\n", "")

func TestWhatWasReleasedIsStillThere(t *testing.T) {
	var now surface
	now.addCommands()
	now.addTools(t)
	now.addSource(t)
	slices.Sort(now)
	now = slices.Compact(now)
	if *record != "" {
		if err := os.WriteFile(*record, []byte(strings.Join(now, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	recordings, _ := filepath.Glob("../../testdata/compat/*/surface.txt")
	if len(recordings) == 0 {
		t.Fatal("no release is recorded")
	}
	for _, recording := range recordings {
		content, err := os.ReadFile(recording)
		if err != nil {
			t.Fatal(err)
		}
		released := strings.Split(strings.TrimSpace(sinceRecorded.Replace(string(content))), "\n")
		for _, promise := range released {
			if _, kept := slices.BinarySearch(now, promise); !kept {
				t.Errorf("gone or changed since the release: %s", promise)
			}
		}
		for _, promise := range now {
			// Callers of a released tool do not give an argument that it has come to require.
			tool, _, required := strings.Cut(promise, " requires ")
			if required && slices.Contains(released, tool) && !slices.Contains(released, promise) {
				t.Errorf("new since the release: %s", promise)
			}
		}
	}
}

func (s *surface) addCommands() {
	for _, command := range allCommands(root()) {
		s.add("command", command.CommandPath())
		for _, alias := range command.Aliases {
			s.add("command", command.Parent().CommandPath(), alias)
		}
		command.LocalFlags().VisitAll(func(f *pflag.Flag) {
			s.add("flag", command.CommandPath(), "--"+f.Name, f.Value.Type())
			if f.Shorthand != "" {
				s.add("flag", command.CommandPath(), "-"+f.Shorthand, "--"+f.Name)
			}
		})
	}
}

func (s *surface) addTools(t *testing.T) {
	for _, tool := range listTools(t) {
		name := tool.Get("name")
		s.add("tool", name)
		for argument, schema := range tool.Get("inputSchema.properties").Map() {
			s.add("tool", name, "takes", argument, schema.Get("type"))
			for _, choice := range schema.Get("enum").Array() {
				s.add("tool", name, "takes", argument, "=", choice)
			}
		}
		for _, argument := range tool.Get("inputSchema.required").Array() {
			s.add("tool", name, "requires", argument)
		}
	}
}

// documents are the types that are written as JSON or TOML, besides the results of the node's operations.
var documents = map[string]string{
	"config.Config": "toml", "model.Fact": "json", "client.Changes": "json", "client.Event": "json",
	"api.Record": "json", "protocol.Invitation": "json", "install.Diagnosis": "json",
	"mcp.liveSession": "json", "mcp.receivedMail": "json",
}

func (s *surface) addSource(t *testing.T) {
	if err := testbed.DependOnSource("agentsync/cmd/agentsync"); err != nil {
		t.Fatal(err)
	}
	config := &packages.Config{Mode: packages.NeedName | packages.NeedTypes | packages.NeedSyntax}
	loaded, err := packages.Load(config, "agentsync/...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("load the source: %v", err)
	}
	for _, pkg := range loaded {
		for _, name := range pkg.Types.Scope().Names() {
			object, qualified := pkg.Types.Scope().Lookup(name), pkg.Name+"."+name
			if format := documents[qualified]; format != "" {
				s.addFields(format, qualified+" ", object.Type(), nil)
			}
			if op, ok := object.Type().(*types.Named); ok && pkg.Name == "api" && op.TypeArgs().Len() == 2 {
				s.addFields("json", qualified+" ", op.TypeArgs().At(1), nil)
			}
		}
	}
}

// addFields adds the path and type of each field of a document.
func (s *surface) addFields(format, path string, t types.Type, within []types.Type) {
	switch shape := t.Underlying().(type) {
	case *types.Pointer:
		s.addFields(format, path, shape.Elem(), within)
	case interface{ Elem() types.Type }: // a list or a map
		s.addFields(format, path+"[]", shape.Elem(), within)
	case *types.Struct:
		if slices.Contains(within, t) || types.NewMethodSet(types.NewPointer(t)).Lookup(nil, "UnmarshalText") != nil {
			s.add(format, path, "string")
			return
		}
		for i := range shape.NumFields() {
			field := shape.Field(i)
			name, _, _ := strings.Cut(reflect.StructTag(shape.Tag(i)).Get(format), ",")
			switch {
			case name == "" && field.Embedded():
				s.addFields(format, path, field.Type(), append(within, t))
			case name != "" && name != "-":
				s.addFields(format, path+"."+name, field.Type(), append(within, t))
			}
		}
	default:
		s.add(format, path, shape)
	}
}
