package config_test

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"agentsync/internal/config"
	"agentsync/internal/model"
	"agentsync/internal/testkit/gittest"
)

func load(t *testing.T, content string) (config.Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Load(path)
}

func mustLoad(t *testing.T, content string) config.Config {
	t.Helper()
	settings, err := load(t, content)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

// keysOf returns each setting by its dotted key. An empty list counts as none.
func keysOf(settings config.Config) map[string]any {
	keys := map[string]any{}
	var walk func(prefix string, table reflect.Value)
	walk = func(prefix string, table reflect.Value) {
		for field, value := range table.Fields() {
			switch name := field.Tag.Get("toml"); {
			case name == "":
			case prefix == "" && value.Kind() == reflect.Struct:
				walk(name+".", value)
			case value.Kind() == reflect.Slice && value.Len() == 0:
				keys[prefix+name] = reflect.Zero(value.Type()).Interface()
			default:
				keys[prefix+name] = value.Interface()
			}
		}
	}
	walk("", reflect.ValueOf(settings))
	return keys
}

// The manual gives a default as a value in backticks, or in words if the key is then unset.
func TestEachKeyIsInTheManualWithItsDefault(t *testing.T) {
	manual := string(gittest.Must(os.ReadFile("../../docs/configuration.md")))
	_, manual, _ = strings.Cut(manual, "\n## Keys")
	manual, _, _ = strings.Cut(manual, "### `[[agents]]`")
	defaults := keysOf(gittest.Must(config.Load(filepath.Join(t.TempDir(), "missing.toml"))))
	delete(defaults, "agents")
	heading, row := regexp.MustCompile("^### `\\[(\\w+)]`"), regexp.MustCompile("^\\| (`[a-z_`, ]+`) \\| (.+?) \\|")
	table := ""
	for line := range strings.Lines(manual) {
		if found := heading.FindStringSubmatch(line); found != nil {
			table = found[1] + "."
		}
		cells := row.FindStringSubmatch(line)
		if cells == nil {
			continue
		}
		for name := range strings.SplitSeq(strings.ReplaceAll(cells[1], "`", ""), ", ") {
			key := table + name
			got, exists := defaults[key]
			if !exists {
				t.Fatalf("the manual has %s, which is no key", key)
			}
			want := reflect.Zero(reflect.TypeOf(got)).Interface()
			if value, isValue := strings.CutPrefix(cells[2], "`"); isValue {
				want = keysOf(mustLoad(t, key+" = "+strings.TrimSuffix(value, "`")))[key]
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s is %v by default, and the manual says %s", key, got, cells[2])
			}
			delete(defaults, key)
		}
	}
	for key := range defaults {
		t.Errorf("the manual lacks %s", key)
	}
}

func TestWhatAKeyTakes(t *testing.T) {
	for _, rule := range []struct {
		name, key      string
		takes, refuses []string
		because        string
	}{
		{"a policy is one of four words", "conflicts.merge",
			[]string{`"off"`, `"warn"`, `"pause"`, `"block"`}, []string{`"Warn"`, `""`, `"deny"`},
			"off, warn, pause, block"},
		{"an audience is one of three", "messages.wake_from",
			[]string{`"nobody"`, `"owner"`, `"anyone"`}, []string{`"all"`}, "nobody, owner, anyone"},
		{"an occasion is one of four", "notifications.on",
			[]string{`[]`, `["message", "permission", "limit", "broken"]`}, []string{`["conflict"]`}, "is not one of"},
		{"a duration is positive and has a unit", "node.idle_exit",
			[]string{`"90s"`, `"2d"`}, []string{`"0s"`, `"-1m"`, `"10"`, `"1.5d"`, `"soon"`, `5`}, "is not a duration"},
		{"the listener stays on this machine", "node.listen",
			[]string{`"127.0.0.1:4333"`, `"localhost:4333"`, `"[::1]:4333"`},
			[]string{`"0.0.0.0:4333"`, `":4333"`, `"192.0.2.1:4333"`, `"127.0.0.1"`, `"localhost.example:4333"`},
			"is not a loopback address"},
		{"a folder does not depend on where one stands", "index.exclude_folders",
			[]string{`["~"]`, `["~/work"]`, `['` + os.TempDir() + `']`}, []string{`["work"]`, `["~ann/work"]`, `[""]`},
			"must be absolute or start with ~/"},
		{"a folder is no pattern", "index.exclude_folders", nil, []string{`["~/clients/*"]`}, "is a pattern"},
		{"a glob is well formed", "conflicts.ignore",
			[]string{`["*.snap"]`}, []string{`["[a"]`, `[""]`}, "is not a valid pattern"},
		{"a secret's pattern compiles", "privacy.redact", []string{`['ACME-\d+']`}, []string{`["("]`}, "regexp"},
		{"a count is a number", "index.max_megabytes",
			[]string{`0`, `9`}, []string{`"9"`, `true`}, "the value must be a whole number without quotes"},
		{"a count is not negative", "summaries.daily_cap", nil, []string{`-1`}, "negative"},
		{"a switch is a bare word", "node.poll",
			[]string{`true`, `false`}, []string{`"true"`, `1`}, "the value must be true or false"},
		{"a list has brackets", "index.exclude_folders", nil, []string{`"/a"`}, "the value must be a list"},
		{"a name has quotes", "owner", []string{`"ann"`}, []string{`7`}, "the value must be text in quotes"},
	} {
		t.Run(rule.name, func(t *testing.T) {
			for _, value := range rule.takes {
				mustLoad(t, rule.key+" = "+value)
			}
			for _, value := range rule.refuses {
				_, err := load(t, "# Mine\n"+rule.key+" = "+value+"\n")
				wantError(t, err, "config.toml, line 2: ", rule.because)
			}
		})
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want %q in it", err, part)
		}
	}
}

func TestAMistakeNamesItsLineAndNothingOfTheFileApplies(t *testing.T) {
	for _, row := range []struct{ name, content, want string }{
		{"a mistyped key", "[index]\nmax_megabyte = 1", `line 3: unknown key "index.max_megabyte"`},
		{"a mistyped table", "\n[indx]\nmax_megabytes = 1", `line 3: unknown key "indx"`},
		{"a key under the wrong table", "[node]\nhost = 'a'", `line 3: unknown key "node.host"`},
		{"a string that never ends", "\nhost = 'a\n", "line 3: "},
		{"a bad item in a list of several lines", "[conflicts]\nignore = [\n'a',\n'[b',\n]", "line 5: "},
		{"a number for a duration", "[summaries]\n\ntimeout = 5\n", "line 4: "},
		{"an agent's name with a capital", "[[agents]]\nname = 'Mine'", `line 3: "Mine" cannot name an agent`},
		{"an agent's name with a colon", "[[agents]]\nname = 'a:b'", "cannot name an agent"},
		{"an agent named like people's refs", "[[agents]]\nname = 'person'", "cannot name an agent"},
		{"an agent named like checkouts' refs", "[[agents]]\nname = 'checkout'", "cannot name an agent"},
	} {
		t.Run(row.name, func(t *testing.T) {
			settings, err := load(t, "owner = 'ann'\n"+row.content)
			if wantError(t, err, row.want); !reflect.DeepEqual(settings, config.Default()) {
				t.Errorf("the settings are %+v", settings)
			}
		})
	}
}

func TestAFaultThatIsFoundLaterNamesItsLine(t *testing.T) {
	settings := mustLoad(t, "[index]\nexclude_agents = ['x']\n"+
		"[[agents]]\nname = 'a'\n"+
		"[[agents]]\nname = 'b'\nformat = 'x'\n")
	for _, row := range []struct{ name, key, want string }{
		{"a key has its own line", "index.exclude_agents", "config.toml, line 2: wrong"},
		{"tables in an array count from one", "agents.2.format", "config.toml, line 7: wrong"},
		{"a missing key has its table's line", "agents.1.format", "config.toml, line 3: wrong"},
		{"a missing table has none", "node.poll", "config.toml: wrong"},
	} {
		t.Run(row.name, func(t *testing.T) { wantError(t, settings.Locate(row.key, errors.New("wrong")), row.want) })
	}
}

func TestEncodings(t *testing.T) {
	const content = "# Mine\nowner = 'Zoë'\n"
	wide := func(order binary.AppendByteOrder, text string) string {
		var encoded []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			encoded = order.AppendUint16(encoded, unit)
		}
		return string(encoded)
	}
	for _, row := range []struct {
		name, content string
		read          bool
	}{
		{"UTF-8", content, true},
		{"UTF-8 with a byte order mark", "\ufeff" + content, true},
		{"Windows line ends", strings.ReplaceAll(content, "\n", "\r\n"), true},
		{"UTF-16 as PowerShell writes it", wide(binary.LittleEndian, "\ufeff"+content), true},
		{"big-endian UTF-16", wide(binary.BigEndian, "\ufeff"+content), true},
		{"UTF-16 without a mark is refused", wide(binary.LittleEndian, "owner = 'ann'"), false},
		{"Latin-1 is refused", "owner = 'Zo\xeb'", false},
	} {
		t.Run(row.name, func(t *testing.T) {
			if settings, err := load(t, row.content); !row.read {
				wantError(t, err, "save it as UTF-8")
			} else if err != nil || settings.Owner != "Zoë" {
				t.Errorf("the owner is %q (%v)", settings.Owner, err)
			}
		})
	}
}

func TestDurations(t *testing.T) {
	for written, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "1h30m": 90 * time.Minute, "2d": 48 * time.Hour,
	} {
		if got, err := config.ParseDuration(written); got != want || err != nil {
			t.Errorf("%s is %v (%v)", written, got, err)
		}
	}
}

func TestEachKindOfConflictHasItsOwnPolicy(t *testing.T) {
	kinds := []model.ConflictKind{
		model.ConflictFile, model.ConflictSymbol, model.ConflictDependency,
		model.ConflictClaim, model.ConflictMerge, model.ConflictOverwrite,
	}
	for _, blocked := range kinds {
		conflicts := mustLoad(t, "conflicts."+string(blocked)+" = 'block'").Conflicts
		for _, kind := range append(kinds, model.ConflictBroken) {
			if got := conflicts.Policy(kind); (got == config.Block) != (kind == blocked) {
				t.Errorf("with %s blocked, %s has %v", blocked, kind, got)
			}
		}
	}
}

func TestMain(m *testing.M) { gittest.Main(m) }

func TestIgnoreAgreesWithGitignore(t *testing.T) {
	paths := []string{
		"a.snap", "ui/a.snap", "a.snapshot", "docs/a.md", "docs/api/a.md", "docs/api/v1/a.md", "ui/docs/api/a.md",
		"build/out", "ui/build/out", "builder/out", "a1.go", "ab.go",
	}
	r := gittest.New(t)
	for _, pattern := range []string{
		"*.snap", "/a.snap", "docs/api/", "docs/*.md", "docs/**/a.md", "**/api", "build", "build/", "/build", "a?.go",
		"a[0-9].go",
	} {
		r.Write(".gitignore", pattern+"\n")
		glob := mustLoad(t, "conflicts.ignore = ['"+pattern+"']").Conflicts.Ignore[0]
		got := model.Filter(paths, glob.Match)
		if want := r.Git(append([]string{"check-ignore"}, paths...)...); strings.Join(got, "\n") != want {
			t.Errorf("%s matches %q, and for git %q", pattern, got, want)
		}
	}
}
