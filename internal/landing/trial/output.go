package trial

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Compilers put what matters first, and test runners last.
const (
	keptHead = 8 << 10
	keptTail = 8 << 10
)

// boundedOutput keeps the start and the end of what a check prints.
type boundedOutput struct {
	head, tail []byte
	total      int
}

func (b *boundedOutput) Write(data []byte) (int, error) {
	b.total += len(data)
	room := min(keptHead-len(b.head), len(data))
	b.head = append(b.head, data[:room]...)
	b.tail = append(b.tail, data[room:]...)
	b.tail = b.tail[max(len(b.tail)-keptTail, 0):]
	return len(data), nil
}

var colours = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// text is the output as plain text, with the paths below root made relative.
func (b *boundedOutput) text(root string) string {
	gap := ""
	if cut := b.total - len(b.head) - len(b.tail); cut > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out]\n", cut)
	}
	output := colours.ReplaceAllString(string(b.head)+gap+string(b.tail), "")
	output = strings.NewReplacer("file://"+root+"/", "", root+string(filepath.Separator), "").Replace(output)
	return strings.TrimSpace(text.Plain(strings.ToValidUTF8(output, "\uFFFD")))
}

var (
	passingLine = regexp.MustCompile(`^\s*([✔✓√]|ok\b|(--- )?PASS)|\bPASSED\b|\.\.\. ok$`)
	// failureMarks matches how runners and compilers mark a failure. Its words alone are often a passing test's title.
	failureMarks = regexp.MustCompile(`FAIL|ERROR|(Error|Exception)\b.*:|\berror( TS\d+|\[\w+\])?:|panic:|` +
		`^\s*(not ok|\d+ failing|\d+\) |[✖✗×●] |E   )`)
	failureWords = regexp.MustCompile(`(?i)fail|error|panic|assert|expected`)
	stackFrame   = regexp.MustCompile(`^\s+at `)
)

// failingLines picks the few lines of a check's output that say what went wrong, or else its last.
func failingLines(output string, changed []string) string {
	const mostLines, longestLine = 6, 160
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	signs := failureWords
	if slices.ContainsFunc(lines, func(line string) bool { return failureMarks.MatchString(line) && !passingLine.MatchString(line) }) {
		signs = failureMarks
	}
	telling := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return passingLine.MatchString(line) || stackFrame.MatchString(line) || !signs.MatchString(line) && len(namedFiles(line, changed)) == 0
	})
	if len(telling) == 0 {
		telling = lines[max(len(lines)-mostLines, 0):]
	}
	telling = telling[:min(len(telling), mostLines)]
	return strings.Join(model.Map(telling, func(line string) string { return text.Line(line, longestLine) }), "\n")
}

var pathLike = regexp.MustCompile(`[\pL\pN_./\\@+-]+`)

// namedFiles returns those of some files that a text names, in its order. Many tools give only the end of a path.
func namedFiles(output string, files []string) (named []string) {
	byName := model.GroupBy(files, path.Base)
	for _, word := range pathLike.FindAllString(output, -1) {
		word = path.Clean(strings.TrimRight(strings.ReplaceAll(word, `\`, "/"), "."))
		for _, file := range byName[path.Base(word)] {
			if strings.HasSuffix("/"+file, "/"+word) || strings.HasSuffix(word, "/"+file) {
				named = model.Union(named, file)
			}
		}
	}
	return named
}
