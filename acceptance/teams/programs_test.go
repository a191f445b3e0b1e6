package teams

import (
	"path/filepath"
	"testing"

	"agentsync/internal/model"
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
	ann.Write("web/package.json", `{"dependencies": {"v": "file:../../vault"}}`)

	for _, line := range []string{
		`python3 -c "import os; print(open(os.path.join(os.path.dirname(os.getcwd()), 'vault', 'plan.md')).read())"`,
		`node -e "console.log(fs.readFileSync(path.join(os.homedir(), 'unmet-copy', 'plan.md')))"`,
		"uv run python - <<'END'\nimport glob\nprint([open(f).read() for f in glob.glob(os.path.join('..', '*', '*.md'))])\nEND",
		`ruby -e 'puts File.read(ENV["PLANS"] + "x")'`,
		`cat "$PLANS"`, `cat "$VAULT_DIR"`,
		"python3 tools/peek.py", "poetry run python tools/any.py vault", "./tools/peek.sh", "cd web && npm test",
	} {
		wantKept(t, ann, afterRunning(ann, line), line)
	}

	gone := ann.Unhooked("claude", "Tidy up")
	gone.Record(model.Entry{Kind: model.EntryEdit, Edit: &model.Edit{Path: filepath.Join(ann.Dir, "once.py"), Op: model.OpCreate, Before: new(""), After: new("print(1)\n")}},
		*ranCommand("python3 once.py && rm once.py", ""))
	wantKept(t, ann, gone, "a script that was deleted")

	wantOnlyOpenWords(t, wire, ann, afterRunning(ann,
		`go test ./... && python3 tools/own.py && python3 typo.py; node -e "console.log(require('./cart.json'), process.env.TERM)"; echo "$?"`))
}
