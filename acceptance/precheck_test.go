package acceptance

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/demo"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

func TestAnOverwriteIsRefusedOnce(t *testing.T) {
	for _, agent := range []string{"claude", "codex"} {
		t.Run(agent, func(t *testing.T) {
			ann := solo(t)
			writer, careless := ann.Session("claude", "Count the quantity."), ann.Session(agent, "Two.")
			writer.Edit("cart.go", addLine, addLine+" * item.Qty")
			stale := strings.Replace(demo.Cart, discountLine, "return price", 1)

			testbed.WantText(t, careless.Write("cart.go", stale), testbed.Refused, "would undo", "> sum += item.Price * item.Qty", writer.Short())
			wantConflicts(t, ann)
			wantSilence(t, careless.Write("cart.go", stale))
			wantConflicts(t, ann, "overwrite cart.go Cart.Total")
			testbed.WantText(t, writer.Prompt("Go on."), "were undone", "cart.go:20", "item.Qty", careless.Short())

			writer.Edit("cart.go", addLine, addLine+" * item.Qty")
			wantConflicts(t, ann, "file cart.go")
		})
	}
}

func TestBuildingOnALineIsNoOverwrite(t *testing.T) {
	ann := solo(t)
	ann.Session("claude", "One.").Edit("cart.go", startLine, startLine+"\n\tlog(sum)")
	second := ann.Session("codex", "Two.")
	testbed.WantText(t, second.Edit("cart.go", "log(sum)", "log(sum, c)"), "Cart.Total: also changed by")
	second.Shell(`sed 's/log(sum, c)/log( sum,c )/' cart.go > x && mv x cart.go`)
	wantConflicts(t, ann, "symbol cart.go Cart.Total")
}

func TestPoliciesQuietAlertsAndNeverTheKind(t *testing.T) {
	ann := solo(t)
	ann.Configure("[conflicts]\nsymbol = 'off'\nmerge = 'block'\nignore = ['*.snap']\n")
	first, second := ann.Session("claude", "One."), ann.Worktree("other").Session("codex", "Two.")
	first.Edit("cart.go", startLine, "sum := 1")
	first.Write("ui/a.snap", "a\n")
	wantSilence(t, second.Write("ui/a.snap", "b\n"))
	wantSilence(t, second.Edit("cart.go", returnLine, "return sum + 1"))
	wantConflicts(t, ann, "symbol cart.go Cart.Total")
	for range 2 {
		testbed.WantText(t, second.Edit("cart.go", startLine, "sum := 2"), testbed.Refused, "git will not merge")
	}

	testbed.WantText(t, ann.Run("mute", "other"), "other")
	wantSilence(t, second.Edit("cart.go", startLine, "sum := 2"))
	wantSilence(t, first.Prompt("Go on."))
	wantConflicts(t, ann, "merge cart.go Cart.Total")
	ann.Run("mute", "--off", "other")
	testbed.WantText(t, first.Prompt("Go on."), "git will not merge")
	wantFailure(t, ann.Try("mute", "no-such-thing"), 1, "no branch")
}

func TestGitCommandsThatTakeOthersWorkPause(t *testing.T) {
	ann := solo(t)
	other, me := ann.Session("claude", "One."), ann.Session("codex", "Two.")
	me.Write("mine.txt", "mine\n")
	wantSilence(t, me.Shell("git clean -n && git add -A && git reset"))
	other.Edit("cart.go", startLine, "sum := 1")
	other.Write("docs/new.txt", "new\n")
	for _, line := range []string{"git reset --hard", "git checkout .", "git clean -fd", "git add -A", "git add cart.go", "git commit -m Mine cart.go", "git switch -c topic", "git stash"} {
		testbed.WantText(t, me.Shell(line), testbed.Refused, other.Short())
	}
	wantSilence(t, me.Shell("git add mine.txt && git status && git checkout main"))
	if told := me.Shell("git stash"); strings.Contains(told, testbed.Refused) || ann.Read("cart.go") != demo.Cart {
		t.Fatalf("the retry did not go through: %s", told)
	}
	testbed.WantText(t, other.Prompt("Go on."), "were undone by", me.Short())
	other.Edit("cart.go", discountLine, "return price")
	testbed.WantText(t, me.Shell("git stash"), testbed.Refused, other.Short())
}

func TestDependencies(t *testing.T) {
	const signature = "func Discount(price, percent int) int"
	caller := "package shop\n\nfunc Sale() int { return Discount(100, 10) }\n"
	for _, test := range []struct{ name, old, changed, file, content, want string }{
		{"a changed signature", signature, "func Discount(price, percent, floor int) int", "sale.go", caller, "dependency cart.go Discount"},
		{"a removed function", "func Discount(", "func Rebate(", "sale.go", caller, "dependency cart.go Discount"},
		{"from another package", signature, "func Discount(price int) int", "web/sale.go", "package web\n\nimport \"example.com/shop\"\n\nvar x = shop.Discount(1, 2)\n", "dependency cart.go Discount"},
		{"one name twice", signature, "func Sale() {}\n\n" + signature, "sale.go", caller, "dependency cart.go Sale"},
		{"a method of a known type", "Total() int", "Total(tax int) int", "sale.go", "package shop\n\nfunc Sale(c *Cart) int { return c.Total() }\n", "dependency cart.go Cart.Total"},
		{"a method of an unknown type", "Total() int", "Total(tax int) int", "sale.go", "package shop\n\nvar x = load().Total()\n", "dependency cart.go Cart.Total"},
		{"a method from another package", "Total() int", "Total(tax int) int", "web/sale.go", "package web\n\nimport \"example.com/shop\"\n\nfunc f() int {\n\tc := shop.New()\n\treturn c.Total()\n}\n", "dependency cart.go Cart.Total"},
		{"another type's method", "Total() int", "Total(tax int) int", "sale.go", "package shop\n\nfunc Sale(o *Order) int { return o.Total() }\n", ""},
		{"a field named like the method", "Total() int", "Total(tax int) int", "sale.go", "package shop\n\nvar x = load().Total\n", ""},
		{"a body alone", discountLine, "return price", "sale.go", caller, ""},
		{"a parameter's name", "price, percent int", "price, share int", "sale.go", caller, ""},
		{"the same name elsewhere", signature, "func Discount(price int) int", "web/sale.go", "package web\n\nvar x = Discount(1, 2)\n", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			ann := solo(t)
			ann.Session("claude", "One.").Edit("cart.go", test.old, test.changed)
			told := ann.Worktree("other").Session("codex", "Two.").Write(test.file, test.content)
			if got := strings.Join(conflictsOn(ann), ";"); got != test.want || (told == "") != (test.want == "") {
				t.Fatalf("got %q, want %q; the session was told %q", got, test.want, told)
			}
		})
	}
}

func TestDependenciesByEachKindOfImport(t *testing.T) {
	for _, test := range []struct {
		declaring, declaration, using, use string
		depends                            bool
	}{
		{"src/tax.rs", "pub fn levy(a: i32) {}\n", "src/main.rs", "mod tax;\nfn main() { tax::levy(1) }\n", true},
		{"A/Tax.cs", "class Tax {\n  static void Levy(int a) {}\n}\n", "B/U.cs", "using A;\nclass U {\n  void Go() { Tax.Levy(1); }\n}\n", true},
		{"a/Tax.kt", "package a\nfun levy(a: Int) {}\n", "b/U.kt", "import a.levy\nfun u() { levy(1) }\n", true},
		{"lib/tax.ts", "export function levy(a: number) {}\n", "u.ts", "import { levy } from './lib'\nlevy(1)\n", true},
		{"lib/tax.ts", "export function levy(a: number) {}\n", "u.ts", "import { levy } from './lib/duty'\nlevy(1)\n", false},
	} {
		t.Run(test.use, func(t *testing.T) {
			ann := solo(t)
			ann.Write(test.declaring, test.declaration)
			ann.Git("add", ".")
			ann.Git("commit", "-m", "Tax")
			other := ann.Worktree("other")
			ann.Session("claude", "One.").Edit(test.declaring, ") {}", ", b) {}")
			other.Session("codex", "Two.").Write(test.using, test.use)
			if found := conflictsOn(ann); len(found) > 0 != test.depends {
				t.Fatalf("got %q", found)
			}
		})
	}
}

func TestEachSystemMayDeclareOneName(t *testing.T) {
	ann := solo(t)
	ann.Session("claude", "One.").Write("lock_linux.go", "package shop\n\nfunc lock() {}\n")
	ann.Worktree("other").Session("codex", "Two.").Write("lock_windows.go", "package shop\n\nfunc lock() {}\n")
	wantConflicts(t, ann)
}

func TestAClaimHoldsAgainstAnEditOfUnknownContent(t *testing.T) {
	ann := solo(t)
	holder, other := ann.Session("codex", "One."), ann.Session("claude", "Two.")
	ann.Write("plots.ipynb", "{}\n")
	ann.Run("claim", "plots.ipynb", "--session", holder.Ref)
	payload, _ := json.Marshal(map[string]any{
		"session_id": other.ID, "cwd": ann.Dir, "hook_event_name": "PreToolUse", "tool_name": "NotebookEdit",
		"tool_input": map[string]string{"notebook_path": filepath.Join(ann.Dir, "plots.ipynb"), "new_source": "x = 2"},
	})
	testbed.WantText(t, ann.Pipe(string(payload), "hook", "claude", "PreToolUse").Stdout, "deny", holder.Short())
}

func TestRenamingATypeBreaksOnlyThoseWhoNameIt(t *testing.T) {
	ann := solo(t)
	ann.Session("claude", "One.").Write("cart.go", strings.ReplaceAll(ann.Read("cart.go"), "Cart", "Basket"))
	other := ann.Worktree("other").Session("codex", "Two.")
	wantSilence(t, other.Write("sale.go", "package shop\n\nvar x = load().Total()\n"))
	other.Write("empty.go", "package shop\n\nvar empty Cart\n")
	wantConflicts(t, ann, "dependency cart.go Cart")
}

func TestASignatureThatWasReadIsADependencyUntilReadAgain(t *testing.T) {
	ann := solo(t)
	reader, changer := ann.Session("claude", "One."), ann.Session("codex", "Two.")
	read := model.Entry{Kind: model.EntryRead, Text: filepath.Join(ann.Dir, "cart.go")}
	reader.Record(read)
	changer.Edit("cart.go", "Total() int", "Total(tax int) int")
	testbed.WantText(t, reader.Prompt("Go on."), "Cart.Total", "which you have read")
	reader.Record(read)
	wantConflicts(t, ann)
	wantSilence(t, reader.Write("sale.go", "package shop\n\nfunc Sale(c *Cart) int { return c.Total(5) }\n"))
}

func TestAFormatterGivesOneShortAlert(t *testing.T) {
	ann := solo(t)
	for i := range 500 {
		ann.Write(fmt.Sprintf("pkg/file%d.go", i), fmt.Sprintf("package pkg\n\nfunc F%d() int {\nreturn 0\n}\n", i))
	}
	ann.Git("add", ".")
	ann.Git("commit", "-m", "Many files")
	rival := ann.Worktree("other").Session("codex", "Return one everywhere.")
	rival.Shell(`perl -pi -e 's/return 0/return 1/' pkg/*.go`)
	told := ann.Session("claude", "Format.").Shell(`perl -pi -e 's/^return/\treturn/' pkg/*.go`)
	// No tokenizer gives more than a token for every three bytes of such text.
	if testbed.WantText(t, told, "499 files more"); len(told) > 3*300 || strings.Count(told, "will not merge") != 1 {
		t.Fatalf("%d bytes:\n%s", len(told), told)
	}
}

func TestLockFilesAreOneQuietLine(t *testing.T) {
	ann := solo(t)
	ann.Session("claude", "One.").Shell("echo a > go.sum; echo a > yarn.lock")
	told := ann.Worktree("other").Session("codex", "Two.").Shell("echo b > go.sum; echo b > yarn.lock")
	if testbed.WantText(t, told, "go.sum, yarn.lock: generated"); strings.Contains(told, "\n") {
		t.Fatal(told)
	}
}

func TestClaims(t *testing.T) {
	ann, bob := pair(t)
	holder, other := ann.Session("claude", "One."), bob.Session("codex", "Two.")
	testbed.WantText(t, ann.Run("claim", "cart.go:Total", "docs/**", "--for", "1h", "--session", holder.Ref), "holds")
	testbed.Eventually(t, "the claim", func() bool { return strings.Contains(bob.Run("claim"), holder.Ref) })
	wantFailure(t, bob.Try("claim", "docs/a.md", "--session", other.Ref), 1, holder.Ref, "ann", "more")
	bob.Run("claim", "cart.go:Discount", "*.md", "--session", other.Ref)

	wantSilence(t, other.Edit("cart.go", discountLine, "return price"))
	testbed.WantText(t, other.Edit("cart.go", startLine, "sum := 2"), testbed.Refused, "claimed for", holder.Short())
	wantSilence(t, other.Edit("cart.go", startLine, "sum := 2"))
	awaitConflicts(t, ann, "claim cart.go Cart.Total")
	testbed.WantText(t, holder.Prompt("Go on."), "you have claimed it", other.Short())
	testbed.WantText(t, ann.Run("who", "cart.go:Total"), "holds cart.go:Total", "codex:", "Two.")

	testbed.WantText(t, ann.Run("release", "cart.go:Total", "--session", holder.Ref), "Released")
	awaitConflicts(t, bob)
	holder.Hook(adapters.PhaseEnd)
	testbed.Eventually(t, "the claim to end with its session", func() bool { return bob.Try("claim", "docs").Exit == 0 })
	wantFailure(t, ann.Try("claim", "../elsewhere"), 1, "outside the project")
	wantFailure(t, ann.Try("claim", "a[", "--for", "1m"), 2, "not a valid glob")
	wantFailure(t, ann.Try("claim", "a", "--for", "soon"), 2, "not a duration")
}

func TestAClaimExpiresUnlessItsSessionWorks(t *testing.T) {
	ann := solo(t)
	session := ann.Session("claude", "One.")
	expiry := func() string { return fmt.Sprint(testbed.JSON[api.ClaimList](ann, "claim").Claims) }
	ann.Run("claim", "cart.go", "--for", "4s", "--session", session.Ref)
	first := expiry()
	testbed.Eventually(t, "a renewal", func() bool { now := expiry(); return now != first && now != "[]" })
	session.Reply("Done.")
	testbed.Eventually(t, "the expiry", func() bool { return expiry() == "[]" })
}

func TestOneOfRacingClaimsWins(t *testing.T) {
	ann, bob := pair(t)
	for round := range 5 {
		results := make([]testbed.Result, 4)
		var racers sync.WaitGroup
		for i, pattern := range []string{"d%d", "d%d/**", "d%d/a.go", "d%d/*.go"} {
			host := []*testbed.Host{ann, bob}[i%2]
			session := host.Session("claude", "Race.")
			racers.Go(func() { results[i] = host.Try("claim", fmt.Sprintf(pattern, round), "--session", session.Ref) })
		}
		racers.Wait()
		if won := strings.Count(fmt.Sprintf("%+v", results), "Exit:0"); won != 1 {
			t.Fatalf("%d won: %+v", won, results)
		}
	}
}

func TestTheGuard(t *testing.T) {
	ann := solo(t)
	hook := filepath.Join(ann.Dir, ".git", "hooks", "pre-commit")
	const own = "#!/bin/sh\necho ran >> .git/own-hook\n"
	if err := os.WriteFile(hook, []byte(own), 0o755); err != nil {
		t.Fatal(err)
	}
	commit := func(args ...string) string {
		output, _ := ann.Command(t.Context(), ann.Dir, "git", append([]string{"commit", "-m", "Change"}, args...)...).CombinedOutput()
		return string(output)
	}
	ann.Run("guard", "install")
	ann.Run("guard", "install")
	other := ann.Session("claude", "One.")
	other.Edit("cart.go", startLine, "sum := 1")
	testbed.WantText(t, commit("-a"), "cart.go has uncommitted lines of "+other.Ref, "--no-verify")

	ann.Write("a b.txt", "mine\n")
	ann.Git("add", "a b.txt")
	ann.Run("claim", "*.txt", "--session", other.Ref)
	testbed.WantText(t, commit(), "a b.txt is claimed by "+other.Ref)
	ann.Run("release", "--session", other.Ref)
	testbed.WantText(t, commit(), "1 file changed")
	testbed.WantText(t, ann.Read(".git/own-hook"), "ran")

	ann.Run("node", "stop")
	testbed.WantText(t, commit("-a"), "did not check", "1 file changed")
	if ann.Run("guard", "uninstall"); ann.Read(hook) != own {
		t.Fatalf("the hook is now:\n%s", ann.Read(hook))
	}
}

func TestWhoNamesThePromptBehindEachChange(t *testing.T) {
	ann := solo(t)
	past := ann.Session("claude", "Begin.")
	past.Prompt("Count the quantity.")
	past.Edit("cart.go", addLine, addLine+" * item.Qty")
	ann.Git("commit", "-am", "Quantity")
	past.Hook(adapters.PhaseEnd)
	present := ann.Worktree("other").Session("codex", "Drop the discount.")
	present.Edit("cart.go", discountLine, "return price")

	all := testbed.JSON[api.Authors](ann, "who", "cart.go")
	if len(all.Now) != 1 || all.Now[0].Ref != present.Ref || len(all.Past) != 2 {
		t.Fatalf("got %+v", all)
	}
	total := testbed.JSON[api.Authors](ann, "who", "cart.go:Cart.Total")
	if len(total.Now) != 0 || len(total.Past) != 1 || total.Past[0].Prompt != "Count the quantity." || total.Past[0].Round != 2 {
		t.Fatalf("got %+v", total)
	}
	wantFailure(t, ann.Try("who", "nowhere.go"), 1, "nowhere.go")
}

func TestAnEditToAFileWithCRLFIsForeseenAsItIs(t *testing.T) {
	ann := solo(t)
	ann.Write("cart.go", strings.Replace(strings.ReplaceAll(demo.Cart, "\n", "\r\n"), "\r\n", "\n", 17))
	ann.Git("commit", "-am", "Mixed line ends")
	other := ann.Worktree("other")
	ann.Session("claude", "One.").Edit("cart.go", startLine, "sum := 1")
	if told := other.Session("claude", "Two.").Edit("cart.go", discountLine, "return price"); !strings.Contains(told, "in other places") {
		t.Fatal(told)
	}
	wantConflicts(t, ann, "file cart.go")
}
