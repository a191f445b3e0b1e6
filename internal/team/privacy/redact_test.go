package privacy

import (
	"fmt"
	"go/build"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/testkit"
)

// table returns the texts of a file in testdata, where a blank line ends each.
func table(t testing.TB, name string) []string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(string(content), "\r", "")), "\n\n")
}

// forms reads a table in which « and » enclose each secret. The marks also keep scanners from taking it for a leak.
func forms(t testing.TB, name string) (all []testkit.Secret) {
	for _, form := range table(t, name) {
		before, rest, _ := strings.Cut(form, "«")
		value, after, _ := strings.Cut(rest, "»")
		all = append(all, testkit.Secret{Text: before + value + after, Value: value})
	}
	return all
}

// leaks reports whether redaction leaves any four bytes of a secret that the text around it lacks.
func leaks(secret testkit.Secret) bool {
	got, around := Redact(secret.Text, nil), strings.Replace(secret.Text, secret.Value, model.Mask, 1)
	for i := 0; i+4 <= len(secret.Value); i++ {
		if part := secret.Value[i : i+4]; strings.Contains(got, part) && !strings.Contains(around, part) {
			return true
		}
	}
	return got == secret.Text
}

func TestSecretsAreMaskedInEveryForm(t *testing.T) {
	hundred := forms(t, "secrets.txt")
	if len(hundred) != 100 {
		t.Errorf("the table has %d forms", len(hundred))
	}
	for _, secret := range slices.Concat(hundred, forms(t, "more-secrets.txt"), forms(t, "later-secrets.txt")) {
		for _, ending := range []string{"\n", "\r\n"} {
			secret := testkit.Secret{Text: strings.ReplaceAll(secret.Text+"\n", "\n", ending), Value: secret.Value}
			if leaks(secret) {
				t.Errorf("%q became %q", secret.Text, Redact(secret.Text, nil))
			}
		}
	}
}

func TestOrdinaryCodeAndProseAreLeftAlone(t *testing.T) {
	const inDoubt = "password = password1" // in an INI file, a password
	for _, text := range table(t, "ordinary.txt") {
		if got := Redact(text, nil); (got != text) != (text == inDoubt) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestALongSecretIsMaskedToItsEnd(t *testing.T) {
	value := strings.Repeat("q7Zr4Xk9", reach)
	for _, form := range []string{"TOKEN=%s next", `token = "%s";`, "<token>%s</token>", "token: |\n  %s\nnext: 1"} {
		if got, want := Redact(fmt.Sprintf(form, value), nil), fmt.Sprintf(form, model.Mask); got != want {
			t.Errorf("got %.80q, want %q", got, want)
		}
	}
}

func TestAUsersPatternHidesNoNameFromTheRules(t *testing.T) {
	patterns := []*regexp.Regexp{regexp.MustCompile(`ACME_\w+`)}
	if got := Redact("ACME_PASSWORD=damson", patterns); got != model.Mask+"="+model.Mask {
		t.Errorf("got %q", got)
	}
}

// wantStable checks that redaction only puts masks in the place of parts of a text, and leaves nothing to do.
func wantStable(t *testing.T, text string) {
	got, rest := Redact(text, nil), text
	if again := Redact(got, nil); again != got {
		t.Fatalf("%q became %q, and then %q", text, got, again)
	}
	for kept := range strings.SplitSeq(got, model.Mask) {
		var found bool
		if _, rest, found = strings.Cut(rest, kept); !found {
			t.Fatalf("%q became %q", text, got)
		}
	}
}

func FuzzRedact(f *testing.F) {
	for _, secret := range slices.Concat(forms(f, "secrets.txt"), testkit.Secrets()) {
		f.Add(secret.Text)
	}
	f.Fuzz(wantStable)
}

func TestSplicedTextsAreRedactedOnceAndForAll(t *testing.T) {
	texts, random := table(t, "ordinary.txt"), rand.New(rand.NewPCG(1, 2))
	for _, secret := range slices.Concat(forms(t, "secrets.txt"), testkit.Secrets()) {
		texts = append(texts, secret.Text)
	}
	for range 10_000 {
		spliced := ""
		for range 4 {
			text := texts[random.IntN(len(texts))] + "\n"
			start := random.IntN(len(text)) / 2
			spliced += text[start : start+1+random.IntN(len(text)-start)]
		}
		wantStable(t, spliced)
	}
}

// A secret is found wherever it stands among others, and whatever its random value is.
func TestRandomSecretsInOneTextAreAllMasked(t *testing.T) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	all, random := forms(t, "secrets.txt"), rand.New(rand.NewPCG(3, 4))
	for range 50 {
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		text := ""
		for _, secret := range all {
			value := []byte("Q7z4K")
			for range 15 {
				value = append(value, letters[random.IntN(len(letters))])
			}
			text += strings.Replace(secret.Text, secret.Value, string(value), 1) + "\n"
		}
		for line := range strings.Lines(Redact(text, nil)) {
			if strings.Contains(line, "Q7z4K") {
				t.Fatalf("%q was left", line)
			}
		}
	}
}

func TestKnownSecretsInOneTextAreAllMasked(t *testing.T) {
	var texts []string
	for _, secret := range testkit.Secrets() {
		if !strings.HasSuffix(secret.Text, "cut") { // that one masks all that follows
			texts = append(texts, secret.Text)
		}
	}
	for _, separator := range []string{"\n", " "} {
		got := Redact(strings.Join(texts, separator), nil)
		for _, secret := range testkit.Secrets() {
			if strings.Contains(got, secret.Value) || got == model.Mask {
				t.Errorf("joined by %q, %q is in %q", separator, secret.Value, got)
			}
		}
	}
}

// BenchmarkRedactRepeats has texts on which a careless rule would take quadratic time. Sixteen times the text should keep its rate.
func BenchmarkRedactRepeats(b *testing.B) {
	for _, unit := range []string{
		"token", "token=", "token=a.", `token="`, "token(", `token("a",`, `"token",`, "<token>", "token: |\n ",
		"token:\n- ", "name: token\n", "${token:", "password=a,", "token = '''", "curl ", "mysql ", "://a:",
	} {
		for _, size := range []int{4 << 10, 64 << 10} {
			b.Run(fmt.Sprintf("%q/%d", unit, size), func(b *testing.B) {
				text := strings.Repeat(unit, size/len(unit))
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Redact(text, nil)
				}
			})
		}
	}
}

func BenchmarkRedact(b *testing.B) {
	source, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src", "net", "http", "request.go"))
	if err != nil {
		b.Skip("the standard library's source is not here")
	}
	for _, c := range []struct{ name, text string }{
		{"title", "Add tax to the cart's total, and round it"},
		{"prose", strings.Repeat("The cart now adds tax to its total, and rounds half a cent up.\n", 100)},
		{"source", string(source)},
		{"names", strings.Join(table(b, "ordinary.txt"), "\n")},
		{"secrets", strings.NewReplacer("«", "", "»", "").Replace(strings.Join(table(b, "secrets.txt"), "\n"))},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.text)))
			for b.Loop() {
				Redact(c.text, nil)
			}
		})
	}
}
