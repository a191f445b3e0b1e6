package acceptance

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
	"agentsync/internal/text"
)

// BenchmarkHandoffScore sets the standard brief beside Claude Code's own summary, at each
// compaction in the transcripts below AGENTSYNC_TRANSCRIPTS. docs/handoffs.md has the method.
func BenchmarkHandoffScore(b *testing.B) {
	folder := os.Getenv("AGENTSYNC_TRANSCRIPTS")
	if folder == "" {
		b.Skip("AGENTSYNC_TRANSCRIPTS must name a folder of Claude Code transcripts")
	}
	for b.Loop() {
		for unit, value := range scoreFolder(b, testbed.New(b).Host("ann"), folder) {
			b.ReportMetric(value, unit)
		}
	}
}

func TestHandoffScoreOfTheRecordedSessions(t *testing.T) {
	ann := solo(t)
	recorded := withSamples(t, testbed.New(t).Host("bob"), "claude")
	score := scoreFolder(t, ann, recorded.Home)
	// The scripted model's summary is one line that names nothing.
	if score["cuts"] != 1 || score["edited-brief-%"] != 100 || score["edited-summary-%"] != 0 || score["requests-brief-%"] != 100 {
		t.Errorf("got %v", score)
	}
}

// scoreFolder returns each measure as a share for both texts, and the ratio of their lengths.
func scoreFolder(t testing.TB, host *testbed.Host, folder string) map[string]float64 {
	t.Helper()
	seen, asked, found := map[string]bool{}, map[string]float64{}, map[string]float64{}
	var briefs, summaries int
	err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".jsonl" || strings.HasPrefix(filepath.Base(path), "agent-") {
			return err
		}
		content, err := os.ReadFile(path)
		var all records
		for line := range strings.Lines(string(content)) {
			all = append(all, gjson.Parse(line))
		}
		for i, record := range all {
			if !record.Get("isCompactSummary").Bool() {
				continue
			}
			summary := messageText(record)
			if seen[summary] || len(all[:i].calls()) == 0 {
				continue
			}
			brief := briefOf(host, all[:i])
			seen[summary] = true
			briefs, summaries = briefs+utf8.RuneCountInString(brief), summaries+utf8.RuneCountInString(summary)
			for _, p := range probes(all[:i], all[i+1:]) {
				for who, words := range map[string]string{"-brief-%": brief, "-summary-%": summary} {
					asked[p.measure+who]++
					if p.isIn(words) {
						found[p.measure+who]++
					}
				}
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(seen) == 0 {
		t.Fatalf("no transcript below %s has a compaction", folder)
	}
	score := map[string]float64{"cuts": float64(len(seen)), "length-ratio": float64(briefs) / float64(summaries)}
	for unit, count := range asked {
		score[unit] = 100 * found[unit] / count
	}
	return score
}

var sessionID = regexp.MustCompile(`"sessionId":\s*"[^"]*"`)

// briefOf gives the records to the host as a session of their own.
func briefOf(host *testbed.Host, before records) string {
	id := text.NewID()
	var transcript strings.Builder
	for _, record := range before {
		transcript.WriteString(sessionID.ReplaceAllString(strings.TrimSpace(record.Get("@this").Raw), `"sessionId":"`+id+`"`) + "\n")
	}
	host.Write(filepath.Join(host.Home, ".claude", "projects", "-work", id+".jsonl"), transcript.String())
	return testbed.JSON[api.Brief](host, "brief", "claude:"+id).Text
}

type records []gjson.Result

func (r records) calls() (calls records) {
	for _, record := range r {
		calls = append(calls, record.Get(`message.content.#(type=="tool_use")#`).Array()...)
	}
	return calls
}

func messageText(record gjson.Result) string {
	content := record.Get("message.content")
	texts := []string{content.Str}
	for _, block := range content.Get(`#(type=="text")#.text`).Array() {
		texts = append(texts, block.Str)
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}

// files names, without folders, the files that some tools' calls were given.
func (r records) files(tools ...string) map[string]bool {
	names := map[string]bool{}
	for _, call := range r {
		if path := call.Get("input.file_path").Str; path != "" && slices.Contains(tools, call.Get("name").Str) {
			names[filepath.Base(path)] = true
		}
	}
	return names
}

// probe is one thing that a reader should find.
type probe struct {
	measure string
	isIn    func(words string) bool
}

var (
	longWord = regexp.MustCompile(`[A-Za-z_][A-Za-z0-9_]{3,}`)
	codeName = regexp.MustCompile(`\b(?:[A-Za-z]+[a-z][A-Z][A-Za-z0-9]+|[A-Za-z0-9]+_[A-Za-z0-9_]+)\b`)
)

func probes(before, after records) (all []probe) {
	const nextCalls = 20
	earlier, later := before.calls(), after.calls()
	later = later[:min(len(later), nextCalls)]
	expect := func(measure string, items, among map[string]bool) {
		for item := range items {
			if among[item] {
				all = append(all, probe{measure, func(words string) bool { return strings.Contains(words, item) }})
			}
		}
	}
	edited := earlier.files("Edit", "Write", "MultiEdit")
	expect("edited", edited, edited)
	expect("next-files", later.files("Edit", "Write", "MultiEdit", "Read"), earlier.files("Edit", "Write", "MultiEdit", "Read"))

	known, sought := map[string]bool{}, map[string]bool{}
	for _, call := range earlier {
		addNames(known, call.Get("input").Raw)
	}
	for _, call := range later {
		addNames(sought, call.Get("input.pattern").Str+" "+call.Get("input.command").Str)
	}
	for _, record := range before {
		addNames(known, messageText(record))
		if isRequest(record) {
			all = append(all, probe{"requests", func(words string) bool { return holdsRequest(words, messageText(record)) }})
		}
	}
	expect("next-names", sought, known)
	return all
}

func addNames(to map[string]bool, words string) {
	for _, name := range codeName.FindAllString(words, -1) {
		to[name] = true
	}
}

func isRequest(record gjson.Result) bool {
	if record.Get("type").Str != "user" || record.Get("isMeta").Bool() || record.Get("isCompactSummary").Bool() {
		return false
	}
	prompt := messageText(record)
	return len(longWord.FindAllString(prompt, 5)) == 5 && !strings.HasPrefix(prompt, "<") && !strings.HasPrefix(prompt, "[Request interrupted")
}

// holdsRequest looks for four fifths of a prompt's first twenty long words.
func holdsRequest(words, prompt string) bool {
	wanted, held := longWord.FindAllString(strings.ToLower(prompt), 20), 0
	words = strings.ToLower(words)
	for _, word := range wanted {
		if strings.Contains(words, word) {
			held++
		}
	}
	return 5*held >= 4*len(wanted)
}
