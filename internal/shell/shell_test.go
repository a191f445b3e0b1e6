package shell_test

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"agentsync/internal/shell"
)

func TestWhichPassMendsWhichFailure(t *testing.T) {
	for _, c := range []struct {
		failed, passed string
		mends          bool
	}{
		{"make lint 2>&1", "make lint 2>&1 | tail -10", true},
		{"go test ./cart -run TestSum", "cd /shop && go test -v ./cart", true},
		{"pytest tests/test_cart.py", "make test", true},
		{"go test -run ''", "mise run test", true},
		{"npx jest cart", "npm test", true},
		{"pytest tests/test_cart.py", "npm run test", false},
		{"cargo build", "npm test", false},
		{"go build ./cart", "GOCACHE=/tmp/go go test ./...", true},
		{"go test ./cart", "go test ./tax", false},
		{"go test ./...", "go test ./cart", false},
		{"npm run test:e2e", "npm run test:unit", false},
		{"cargo test", "cargo clippy", false},
		{"python3 -m pytest tests/a.py", ". .venv/bin/activate && pytest ./tests/a.py", true},
		{"pytest tests/a.py", "uv run --with pytest-cov --extra test python -W error -m pytest -q tests/a.py", true},
		{"/usr/bin/python3.12 -m pytest", `'.venv\Scripts\python.exe' -m pytest`, true},
		{".venv/bin/ruff check", "uvx ruff@0.5 check .", true},
		{"mypy src", "conda run -n test poetry run mypy src/", true},
		{"python -m unittest", "timeout 60 venv/bin/python3 -m unittest", true},
		{"python tests/test_a.py", "env CI=1 uv run python3 tests/test_a.py", true},
		{"./node_modules/.bin/jest cart", "npx --yes jest@29 cart", true},
		{"pnpm exec vitest run", "yarn vitest run", true},
		{"npm --prefix web test", "bash -lc 'cd web && npm run test'", true},
		{"pnpm run lint", "pnpm lint", true},
		{"pytest", "uv run --project api pytest", true},
		{"rspec", "bundle exec rspec", true},
		{"pytest tests/a.py", "uv run pytest tests/b.py", false},
		{"python -m pytest", "python -m mypy", false},
		{"a/test.sh", "b/test.sh", false},
		{"cd web && npm test", "cd api && npm test", false},
		{"cd web && npm test", "npm test", false},
		{"cd web && npm test", "(cd api && ls); cd /shop/web/ && npm test", true},
		{"npm test", "pushd web; ls; popd; npm test", true},
		{"npm test", "(cd web && npm test)", false},
		{"npm test", "cd \"$OTHER\" && npm test", false},
		{"npm test -w web", "npm test -w api", false},
		{"pnpm --filter web test", "pnpm --filter api test", false},
		{"make -C web check", "make check", false},
		{"make -C web check", "cd web && make -j4 check", true},
		{"uv run --directory web pytest", "uv run --directory api pytest", false},
		{"pytest", "cd ../tax && pytest", false},
		{"pytest", "cd tests/unit && pytest", false},
		{"pytest ../tax/tests", "pytest", false},
		{"cd tests/unit && pytest", "pytest", true},
		{"cd cart && go test", "go test ./...", true},
		{"go test ./cart", "go -C cart test", true},
		{"cd .worktrees/tax && go test ./...", "go test ./...", false},
		{"go test ./cart", "go test", false},
		{"go test ./...", "go test .", false},
		{"pytest a.py b.py", "pytest a.py", false},
		{"pytest tests/a.py::test_x[n=1]", "pytest tests b.py", true},
		{"pytest -k sum", "pytest", true},
		{"pytest", "pytest --ignore=tests/a.py", false},
		{"pytest", "pytest --new-flag", false},
		{"pytest -m slow", "pytest -m slow tests/a.py", false},
		{"pytest -xvs --tb short", "pytest -q -n 4 --maxfail=1", true},
		{"go test ./...", "go test -short ./...", false},
		{"go test -race ./...", "go test ./...", false},
		{"go test ./...", "go test -race -count 1 -timeout=5m ./...", true},
		{"go test -tags integration ./...", "go test ./...", false},
		{"go test -tags integration ./cart", "go test -v -tags=integration ./...", true},
		{"GOOS=windows go build ./...", "go build ./...", false},
		{"pytest", "export SKIP_SLOW=1; pytest", false},
		{"pytest", "env SKIP_SLOW=1 pytest", false},
		{"make test", "make -n test", false},
		{"pytest", "make -n test", false},
		{"pytest", "make test-unit", false},
		{"pytest", "make e2e", false},
		{"make e2e", "make test", false},
		{"npm run build", "npm test", false},
		{"ruff check src", "ruff check --fix", true},
		{"ruff check .", "ruff format .", false},
		{"uv run --python 3.9 pytest", "uv run --python 3.13 pytest", false},
		{"python3.9 -m pytest", "python3.13 -m pytest", false},
		{"pytest", "git stash && pytest && git stash pop", false},
		{"pytest", "git stash -u && git pull && git stash pop && pytest", true},
		{"pytest", "git checkout main && pytest; git checkout -", false},
	} {
		root := shell.Place{Dir: "/shop"}
		if got := shell.ParseAt(c.passed, root).Checks[0].Covers(shell.ParseAt(c.failed, root).Checks[0]); got != c.mends {
			t.Errorf("%q after %q: got %v", c.passed, c.failed, got)
		}
	}
}

func TestWhichOutputShowsAPassBehindAHiddenStatus(t *testing.T) {
	for _, c := range []struct {
		line, output string
		passed       bool
	}{
		{"pytest 2>&1 | tee log | tail -3; git status | head", "41 passed in 0.3s", true},
		{"pytest >log 2>&1; tail log", "41 passed in 0.3s", true},
		{"pytest | tail -1", "40 passed, 1 error in 0.3s", false},
		{"pytest >/dev/null; echo OK", "OK", false},
		{"go test ./... | grep ^ok", "ok  \tshop/api", false},
		{"go test ./... | grep ^ok | tail -1", "ok  \tshop/api", false},
		{"go test ./... | head -1", "ok  \tshop/api", false},
		{"go test ./... >log; grep ^ok log", "ok  \tshop/api", false},
		{"(cd cart && go test) | grep ^ok", "ok  \tshop/cart", false},
		{"bash -c 'go test ./...' | grep ^ok", "ok  \tshop/api", false},
		{"uv run ruff check . 2>&1 | tail -3", "All checks passed!", true},
		{"uv run ruff check . 2>&1 | tail -3", "bash: uv: command not found", false},
		{"npm run lint | tail", "> shop@1.0.0 lint\n> eslint .", true},
		{"tsc | head -20", "", true},
		{"tsc | wc -l", "37", false},
		{"tsc | tail -1", "  Types of property 'a' are incompatible.", false},
		{"tsc | grep b.ts | head", "", false},
		{"{ tsc; } >log || true", "", false},
		{"out=$(tsc); true", "", false},
	} {
		if got := shell.Parse(c.line).Checks[0].LooksMended(c.output); got != c.passed {
			t.Errorf("%q with %q: got %v", c.line, c.output, got)
		}
	}
}

func TestFailureBehindAPipe(t *testing.T) {
	for _, c := range []struct {
		line, output string
		failed       bool
	}{
		{"go test ./... | tail", "--- FAIL: TestSum\nFAIL", true},
		{"python3 -m pytest 2>&1 | tail -3", "2 failed, 7 passed", true},
		{"cargo test | tail -3", "test result: ok. 7 passed; 0 failed", false},
		{"cat test.log | tail", "FAIL", false},
		{`git commit -m "go test; make lint" | cat`, "FAIL is mended", false},
		{"test -f a; echo FAIL", "FAIL", false},
	} {
		if got := shell.FailedUnseen(c.line, c.output); got != c.failed {
			t.Errorf("%q with %q: got %v", c.line, c.output, got)
		}
	}
}

func TestLinesThatOnlyLook(t *testing.T) {
	for line, want := range map[string][2]string{ // its program, and its pattern
		`cd x && grep -rn -A 3 "func Sum|Total" . | head`: {"", "func Sum|Total"},
		"git log --oneline | grep tax":                    {"", ""},
		"git -C x show":                                   {"", ""},
		"sed -i s/a/b/ cart.go":                           {"sed", ""},
		"cat > a.go <<EOF\nrg x; make\nEOF":               {"cat", ""},
		`"`:                                               {`"`, ""},
	} {
		if got := [2]string{shell.Parse(line).Program, shell.Pattern(line)}; got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestATaskOrScriptIsKnownByItsNameAndItsHiddenStatus(t *testing.T) {
	for line, want := range map[string]struct {
		program string
		hides   bool
	}{
		"make -j4 docs":                  {"make docs", false},
		"npm run deploy":                 {"npm deploy", false},
		"uv run python repro.py":         {"python repro.py", false},
		"python -c 'print(1)'":           {"python", false},
		"mkdir -p out && make test":      {"make test", false},
		"mkdir -p out; make test":        {"make test", true},
		"echo $(make docs)":              {"make docs", true},
		"make -j$(nproc) docs":           {"make docs", false},
		`git commit -m "$(cat message)"`: {"git", false},
		"make docs; make fmt":            {"make fmt", true},
		"./deploy.sh\nmake build":        {"make build", true},
		"set -e; make docs | tee log":    {"tee", true},
		"make docs & wait":               {"wait", true},
	} {
		if got := shell.Parse(line); got.Program != want.program || got.HidesStatus() != want.hides {
			t.Errorf("%q: got %q, %v", line, got.Program, got.HidesStatus())
		}
	}
}

func TestAQuestionIsNoCheck(t *testing.T) {
	for _, line := range []string{"pytest --version", "uv run pytest --collect-only", "python -m pip install pytest", "uv run", "npx -p"} {
		if checks := shell.Parse(line).Checks; len(checks) > 0 {
			t.Errorf("%q: %v", line, checks)
		}
	}
}

// Bash is the oracle: a line hides the status if it exits with 0 though pytest, or any program in its place, fails.
func TestHiddenStatusAgreesWithBash(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs bash")
	}
	for _, line := range []string{
		"pytest", "pytest 2>&1", "cd . && pytest && echo done", "echo a; pytest", "echo y | pytest", "time pytest", "(cd . && pytest)",
		"pytest | tail", "pytest |& cat", "pytest || true", "pytest || echo no", "pytest; echo done", "pytest\necho $?", "pytest &",
		"! pytest", "echo a || pytest", "pytest && echo a || echo b", "if pytest; then echo a; fi", "{ pytest; echo a; }",
		"set -o pipefail; pytest | tail", "set -euo pipefail\npytest | tail\necho a", "set -o pipefail && pytest | tail",
		"set -e; pytest; echo a", "set -e; pytest | tail", "set -e; pytest && echo a; echo b", "set -e; set +e; pytest; echo a",
		"(set -o pipefail); pytest | tail", "pytest || exit 1; echo a", "pytest || exit 0", "pytest || { echo no; exit 2; }",
		`pytest; s=$?; echo a; exit "$s"`, "pytest; exit $?", "pytest; echo a; exit $?", "pytest; exit 0", "bash -c 'pytest | tail'",
		"echo $(pytest)", `printf '%s' "$(pytest 2>&1 | tail -1)"`, `pytest && echo "done at $(date)"`,
		"echo `pytest`", "touch /dev/null $(pytest)", "cat <(pytest)", "export A=$(pytest)", "A=$(pytest) env", "echo ${A:-$(pytest)}",
		`cat <<<"$(pytest)"`, "cat <<END\n$(pytest)\nEND", "{ cat; } < <(pytest)", "for a in $(pytest); do echo; done",
		"echo $(echo $(pytest))", "bash -c 'echo $(pytest)'", "pytest; env", "pytest | env", "echo '$(pytest)'; pytest",
		"true && exit 0; pytest", "if true; then exit; fi\npytest", "cd . || exit; pytest", "cd . || exit 1; pytest",
		"timeout 60 bash -c 'pytest | tail'", "timeout 60 bash -c pytest", "env CI=1 bash -c 'pytest || true'", "eval 'pytest || true'", "eval pytest",
		"bash -euo pipefail -c 'pytest || true'", "nice bash -xc 'pytest; echo $?' name", "xargs bash -c 'pytest || true' </dev/null",
	} {
		for _, program := range []string{"pytest", "terraform"} {
			line := strings.ReplaceAll(line, "pytest", program)
			hides := exec.Command("bash", "-c", program+"() { return 1; }; export -f "+program+"\n"+line).Run() == nil
			if got := shell.MayHideStatus(line) && shell.Parse(line).HidesStatus(); got != hides {
				t.Errorf("%q: got %v", line, got)
			}
		}
	}
}

func TestASubstitutionLeavesItsCommandsFolderAndPatternAlone(t *testing.T) {
	for _, line := range []string{"make docs OUT=$(cd out && pwd)", "(cd out); (make docs)"} {
		if got := shell.ParseAt(line, shell.Place{Dir: "/shop"}).Dir; got != "/shop" {
			t.Errorf("%q runs in %q", line, got)
		}
	}
	if got := shell.Pattern("grep Total $(git ls-files)"); got != "Total" {
		t.Errorf("the pattern is %q", got)
	}
}
