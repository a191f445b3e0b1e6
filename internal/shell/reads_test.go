package shell

import "testing"

func TestOnlyReads(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			"ls -la", "cd web && cat $(ls *.go) | head -5", "git --no-pager -C web log --oneline 2>&1", "grep -rn x . 2>/dev/null",
			"sed -n '10,20p' a.go", `find . -name "*.go" | sort -u | wc -l`, "for f in a b; do cat $f; done", "rg 'a|b' < in.txt",
		},
		false: {
			"", "ls > list", "cat a >> b", "ls &> b", "ls >| b", "ls >&b", "(cat a) > b", "for f in a; do cat $f; done > b", "echo $(rm a)",
			"cat <(make)", "sed -i s/a/b/ a", "sed -n 'w b' a", "sed -n 1p -i a", "sort -uo a a", "find . -delete", "find . $ACTION",
			"git diff --output=a", "git checkout a", "git", "rg --pre ./x a", "ls() { rm a; }; ls", "PATH=. ls", "./ls", "cat 'a",
			"cat <<EOF\n$(rm a)\nEOF", "ls | tee a", "go test ./...",
		},
	} {
		for _, line := range lines {
			if OnlyReads(line) != want {
				t.Errorf("OnlyReads(%q) is not %v", line, want)
			}
		}
	}
}
