package teams

import (
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/testkit/testbed"
)

func TestAProgramThatMakesItsOwnPathToASealedProjectCounts(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	vault := newVault(ann)
	ann.Vars["PLANS"] = filepath.Join(vault.Dir, "plans")
	ann.Run("join", wire.URL)
	vault.Run("share", "--sealed")
	ann.Git("clone", vault.Dir, filepath.Join(ann.Home, "unmet-copy"))
	ann.Write("tools/peek.py", "from pathlib import Path\nprint((Path.cwd().parent / 'vault' / 'plan.md').read_text())\n")
	ann.Write("tools/any.py", "import sys, os\nprint(open(os.path.join(os.pardir, sys.argv[1], 'plan.md')).read())\n")
	ann.Write("tools/peek.sh", "cat ../vault/plan.md\n")
	ann.Write("tools/own.py", "import os\nfor top in os.walk(os.path.dirname(__file__)): print(os.environ['TERM'], top)\n")
	ann.Write("package.json", `{"scripts": {"peek": "sh tools/peek.sh"}}`)
	ann.Write("web/package.json", `{"dependencies": {"v": "file:../../vault"}}`)

	for _, line := range []string{
		`python3 -c "import os; print(open(os.path.join(os.path.dirname(os.getcwd()), 'vault', 'plan.md')).read())"`,
		`node -e "console.log(fs.readFileSync(path.join(os.homedir(), 'unmet-copy', 'plan.md')))"`,
		`ruby -e 'puts File.read(ENV["PLANS"] + "x")'`,
		`cat "$PLANS"`, `cat "$VAULT_DIR"`,
		"python3 tools/peek.py", "poetry run python tools/any.py vault", "./tools/peek.sh", "cd web && npm test", "npm run peek",
	} {
		wantKept(t, ann, afterRunning(ann, line), line)
	}

	wantOnlyOpenWords(t, wire, ann, afterRunning(ann,
		`go test ./... && python3 tools/own.py && python3 typo.py; node -e "console.log(require('./cart.json'), process.env.TERM)"; echo "$?"`))
}

func TestAnOutputThatQuotesASealedProjectCounts(t *testing.T) {
	wire, ann, vault := besideASealedVault(t)
	vault.Write("rates.txt", "FALCON pays 42\nshort\n")
	vault.Write("package.json", `{"description": "The plan to buy Falcon"}`)
	vault.Write("LICENSE", "Permission is hereby granted\n")
	for _, name := range []string{"a.py", "b.py", "c.py"} {
		vault.Write(name, "from pathlib import Path\n")
	}
	vault.Write("cart.go", ann.Read("cart.go"))
	vault.Write("sign.py", "import base64, hmac\n")
	for i, output := range []string{
		"FALCON pays 42\n", "> test\n\nvendor/rates.txt:1:FALCON pays 42\n", "The plan to buy Falcon", "12-FALCON pays 42",
		"E   FALCON pays 42", " 12 | FALCON pays 42", `{"content": "FALCON pays 42\nshort\n"}`, `['short\n', 'FALCON pays 42\n']`,
	} {
		wantKept(t, ann, afterOutput(ann, []string{"claude", "codex"}[i%2], "npm test", output), output)
	}
	stock := afterOutput(ann, "claude", "make", "import base64, hmac\n")
	if said := ann.Try("context", "--session", stock.Ref, "--decision", "A stock line"); said.Stderr != "" {
		t.Errorf("after a stock line: %+v", said)
	}
	common := strings.Join([]string{"short", "Permission is hereby granted", "from pathlib import Path", ann.Read("cart.go")}, "\n")
	wantOnlyOpenWords(t, wire, ann, afterOutput(ann, "claude", `python3 -c "import os; os.listdir('src'); os.path.join('..')"`, common))
}

func TestAQuoteCountsWhereverAndWheneverItsLineWasWritten(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	vault := newVault(ann)
	vault.Write(".gitignore", "*.local\nprivate\nbuild\n")
	vault.Write("early.txt", "Read before the seal\n")
	vault.Git("add", ".")
	vault.Git("commit", "-m", "Plan")
	ann.Run("join", wire.URL)
	early, control := afterOutput(ann, "claude", "make", "Read before the seal"), afterOutput(ann, "claude", "make", "Nothing to be done")
	ann.Run("list")
	vault.Run("share", "--sealed")
	wantKept(t, ann, early, "a quote from before the seal")

	for _, c := range []struct{ file, content, output string }{
		{"keys.local", "An ignored file's line\n", "An ignored file's line"},
		{"private/notes/plan.txt", "An ignored folder's line\n", "An ignored folder's line"},
		{"early.txt", "A line that was just written\n", "A line that was just written"},
		{"early.txt", "", "A line that was just written"},
		{"windows.txt", "\xff\xfe" + strings.Join(strings.Split("Saved as UTF-16\r\n", ""), "\x00") + "\x00", "Saved as UTF-16"},
	} {
		vault.Write(c.file, c.content)
		wantKept(t, ann, afterOutput(ann, "claude", "make", c.output), c.file+": "+c.output)
	}

	vault.Write(".git/index", "damaged")
	vault.Write("unlisted.txt", "A line that git cannot list\n")
	wantKept(t, ann, afterOutput(ann, "claude", "make", "A line that git cannot list"), "git failed in the sealed checkout")
	wantOnlyOpenWords(t, wire, ann, control)
}

func TestAPassageOfASealedProjectDoesNotLeaveHoweverItWasGot(t *testing.T) {
	wire, ann, vault := besideASealedVault(t)
	const passage = "The merger with FALCON closes in May, at forty dollars a share, unless the board objects.\n"
	vault.Write("plan.md", passage)
	ann.Run("share", "--level", "transcripts", "--code")
	session := ann.Session("claude", "OPEN-PROMPT, and then what I pasted:\n"+passage)
	ann.Write("copy.txt", passage)
	session.Write("open.txt", "OPEN-CODE\n")
	session.Reply("OPEN-REPLY\n> " + passage)
	ann.Run("context", "--decision", "As the plan says: "+passage)
	testbed.WantText(t, ann.Run("share", "--code", "--dry-run"), "Stays here: copy.txt")
	testbed.Eventually(t, "the reply and the code", func() bool {
		return strings.Contains(wire.String(), "OPEN-REPLY") && strings.Contains(wire.String(), "OPEN-CODE")
	})
	wantAbsent(t, "the wire", sent(t, wire, ann, "LAST-NOTE"), "FALCON")
}
