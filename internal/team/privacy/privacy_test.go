package privacy

import (
	"go/build"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/testkit"
)

func TestSecretsAreMasked(t *testing.T) {
	for _, secret := range testkit.Secrets() {
		got := Redact("use "+secret.Text+" there", nil)
		if strings.Contains(got, secret.Value[len(secret.Value)-6:]) || !strings.HasPrefix(got, "use ") || !strings.Contains(got, model.Mask) {
			t.Errorf("%q became %q", secret.Text, got)
		}
		if again := Redact(got, nil); again != got {
			t.Errorf("%q became %q the second time", got, again)
		}
	}
}

func TestLoginsAndCookiesAreMasked(t *testing.T) {
	for _, line := range []string{
		"machine api.example login ops password plum", "machine api.example\n  login ops\n  password plum\n",
		"db.example:5432:shop:ops:plum\r\n", "*:*:*:ops:plum",
		"default login ops password plum", "machine api.example password plum login ops",
		"Cookie: theme=dark; session=plum", "Set-Cookie: id=plum; Path=/", `{"cookie": "id=plum"}`,
		"curl --cookie 'id=plum' api.example", "curl -s -b id=plum api.example",
	} {
		if got := Redact(line, nil); strings.Contains(got, "plum") || Redact(got, nil) != got {
			t.Errorf("%q became %q", line, got)
		}
	}
	for _, line := range []string{"the default password is weak", "cookie: string", "Cookie: id=$SESSION"} {
		if got := Redact(line, nil); got != line {
			t.Errorf("%q became %q", line, got)
		}
	}
}

func TestAURLThatWasCutShortIsMasked(t *testing.T) {
	if got := Redact("use postgres://app:plum-tr…", nil); strings.Contains(got, "plum") {
		t.Errorf("got %q", got)
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	for line := range strings.Lines(`fixed in 9f4e1c7ab2d6035e8c1f7a4b9d2e6c309f4e1c7a, see 3d94eca
session 64ba050f-7ee6-4d63-bd00-376dba78b0e0
sha256:9f4e1c7ab2d6035e8c1f7a4b9d2e6c309f4e1c7ab2d6035e8c1f7a4b9d2e6c30
password = hash(input)
token := lexer.Next()
const apiKey = process.env.API_KEY;
password: string
secret = os.environ["SECRET"]
if token == "identifier" {
token: "semicolon"
max_tokens=4096
DB_PASSWORD=$DB_PASSWORD
API_KEY=<your key>
password: "${PASSWORD}"
PWD=/home/dev/shop
postgres://app:${PASSWORD}@db.example/shop
git@git.example:shop/cart.git and ssh://git@git.example:22/shop.git
http://localhost:8080/users/@me
the task-management-dashboard-v2 and sk-learn-compatible-estimator
basic authentication and bearer authorization
the token is invalid
const maxToken = 1000000000
CACHE_KEY = "user_profile_v2_list"
connect(user=user, password=password)
password: required
SECRET_KEY=/etc/shop/Keys2024/Production/app.pem
http://localhost:${PORT}/users/@me and http://[::1]:80/a/@b
mysql -u root -p shop
mkdir -p logins && docker login --password-stdin
internal/auth/token.go:42`) {
		if got := Redact(line, nil); got != line {
			t.Errorf("%q became %q", line, got)
		}
	}
}

// These packages of the standard library are full of tokens, keys and passwords that are none.
func TestRealCodeIsLeftAlone(t *testing.T) {
	lines := 0
	for _, name := range []string{"go/parser", "go/scanner", "encoding/json", "encoding/xml", "crypto/tls", "net/smtp", "os/user", "database/sql"} {
		files, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "src", name, "*.go"))
		for _, file := range files {
			content, err := os.ReadFile(file)
			if err != nil || strings.HasSuffix(file, "_test.go") {
				continue
			}
			for line := range strings.Lines(string(content)) {
				if lines++; Redact(line, nil) != line {
					t.Errorf("%s: %q became %q", file, line, Redact(line, nil))
				}
			}
		}
	}
	if t.Logf("%d lines", lines); lines == 0 {
		t.Skip("the standard library's source is not here")
	}
}
