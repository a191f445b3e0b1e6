package privacy

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"agentsync/internal/model"
)

// rule finds a family of secrets that have no name, by their own shape or their place in a URL or command.
// Its first group that matched is the secret, or with no group the whole match.
type rule struct {
	cues    []string // lower case; a text with none of them is not searched
	pattern *regexp.Regexp
	// confirm, if set, tells a secret from code that only looks like one.
	confirm func(secret string) bool
}

func newRule(cues, pattern string, confirm func(secret string) bool) rule {
	return rule{strings.Fields(cues), regexp.MustCompile(pattern), confirm}
}

// The patterns accept less than a whole key, since a title or goal may have cut one short.
var rules = sync.OnceValue(func() []rule {
	return []rule{
		newRule("-----begin", `(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?`+
			`(?:-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|$)`, nil),
		newRule("akia asia", `\b(?:AKIA|ASIA)[A-Z0-9]{12,}`, nil),
		newRule("aiza ya29. gocspx-", `\b(?:AIza|ya29\.|GOCSPX-)[\w-]{16,}`, nil),
		newRule("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt-",
			`\b(?:gh[pousr]_|github_pat_|gl(?:pat|rt)-)[\w-]{12,}`, nil),
		newRule("sk- xai- pypi- tskey-", `\b(?:sk|xai|pypi|tskey)-[\w-]{16,}`, looksRandom),
		newRule("_live_ _test_ whsec_", `\b(?:[sr]k_(?:live|test)_|whsec_)[A-Za-z0-9]{10,}`, nil),
		newRule("npm_ hf_ gsk_ r8_ dop_v1_ shpat_ lin_api_ ntn_ sbp_ dckr_pat_ hvs. dapi",
			`\b(?:npm_|hf_|gsk_|r8_|dop_v1_|shpat_|lin_api_|ntn_|sbp_|dckr_pat_|hvs\.|dapi)[A-Za-z0-9][\w-]{19,}`,
			looksRandom),
		newRule("xox xapp-", `\b(?:xox[a-z]|xapp)-[\w-]{10,}`, nil),
		newRule("hooks.slack.com /api/webhooks/",
			`(?:hooks\.slack\.com/services|/api/webhooks/\d+)/([\w/-]{16,})`, nil),
		newRule("sg.", `\bSG\.[\w-]{16,}\.[\w-]{8,}`, nil),
		newRule("eyj", `\beyJ[\w-]{8,}\.eyJ[\w.-]{8,}`, nil),
		newRule("agentsync1_ age-secret-key-", `\b(?:agentsync1_|AGE-SECRET-KEY-)[\w-]{8,}`, nil),
		newRule("su sa so", `\bS[UAO][A-Z2-7]{56}\b`, nil), // an nkey's seed
		newRule("://", `://[^\s/:@"']*:([^\s"'/]+)@`, isLiteral),
		newRule("://", `://[^\s/:@"']+:([^\s"'@]*/[^\s"'@]*)@[\w-]|://[^\s/:@"']+:([^\s"'/@]{4,})…$`, isNoPort),
		newRule("://", `://([\w-]{20,})@`, looksRandom),
		newRule("sig= signature=", `(?i)[?&][\w-]*(?:sig|signature)=([\w%+/=-]{16,})`, nil),
		newRule("bearer basic authorization",
			`(?i)\b(?:bearer|basic|authorization["']?: *["']?\w+) +([\w.~+/=-]{12,})`, looksRandom),
		newRule("curl", `\bcurl\b[^\n]*? (?:-u|--user) +["']?[^\s:]+:([^\s"']+)`, isLiteral),
		newRule("mysql mariadb", `\b(?:mysql|mariadb)\w*\b[^\n|;&]*? -p["']?([^\s"']{4,})`, isLiteral),
		newRule(
			"login sshpass redis-cli",
			`\b(?:(?:docker|podman|registry) login\b[^\n|;&]*? -p|sshpass -p|redis-cli\b[^\n|;&]*? -a)`+
				` *["']?([^\s"'-][^\s"']{3,})`,
			isLiteral,
		),
		newRule(" -u --user", ` (?:-u|--user(?:name)?)[ =]+\S+ +-p +["']?([^\s"'-][^\s"']{5,})`, isChosen),
		newRule(
			"machine default",
			`\b(?:machine\s+\S+|default)\s+(?:(?:login|account|port)\s+\S+\s+)+password\s+["']?([^\s"']+)`+
				`|\bmachine\s+\S+\.\S+\s+password\s+["']?([^\s"']+)`,
			isLiteral,
		), // .netrc
		newRule(":543 :643 :*:", `(?m)^[\w.*-]+:(?:[56]43\d|\*):[\w*-]+:[\w*.@-]+:(\S+)\r?$`, isLiteral), // .pgpass
		newRule("cookie",
			`(?i)(?:\bcookie["']?: *|--cookie[ =]+)["']?[\w.-]+=([^\s"';]+(?:; *[\w.-]+=[^\s"';]*)*)`, isLiteral),
		newRule("curl", `\bcurl\b[^\n]*? -b +["']?[\w.-]+=([^\s"';]+(?:; *[\w.-]+=[^\s"';]*)*)`, isLiteral),
		newRule("@tcp( @unix(", `\w:([^\s"':]+)@(?:tcp|unix)\(`, isLiteral), // MySQL's address in Go
		newRule("sqlplus", `\bsqlplus\b[^\n|;&]*? \w+/([^\s@"']{4,})`, isLiteral),
		newRule("chpasswd", `\w:([^\s"':]+)["']? *\| *(?:sudo +)?chpasswd`, isLiteral),
	}
})

// span is a range of bytes in a text.
type span struct{ start, end int }

func (s span) of(text string) string { return text[s.start:s.end] }

// maxPasses bounds the searches of one text, which keeps the time linear.
const maxPasses = 5

// Redact masks the secrets in a text: the known kinds, and whatever the user's patterns match.
func Redact(s string, patterns []*regexp.Regexp) string {
	found := find(s)
	for _, pattern := range patterns {
		for _, at := range pattern.FindAllStringIndex(s, -1) {
			if at[1] > at[0] {
				found = append(found, span{at[0], at[1]})
			}
		}
	}
	// A mask can change how the text around it reads, so the search is repeated until it finds nothing.
	for range maxPasses {
		masked := mask(s, found)
		if masked == s {
			return s
		}
		s, found = masked, find(masked)
	}
	return model.Mask
}

func find(s string) []span {
	lower := lowerASCII(s)
	found := findNamed(s, lower)
	for _, r := range rules() {
		if slices.ContainsFunc(r.cues, func(cue string) bool { return strings.Contains(lower, cue) }) {
			found = append(found, r.find(s)...)
		}
	}
	return found
}

// lowerASCII keeps each byte's offset, which strings.ToLower does not.
func lowerASCII(s string) string {
	lower := []byte(s)
	for i, b := range lower {
		if isUpper(b) {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

func (r rule) find(s string) (found []span) {
	for _, at := range r.pattern.FindAllStringSubmatchIndex(s, -1) {
		secret := span{at[0], at[1]}
		for group := len(at) - 2; group > 0; group -= 2 {
			if at[group] >= 0 {
				secret = span{at[group], at[group+1]}
			}
		}
		if r.confirm == nil || r.confirm(secret.of(s)) {
			found = append(found, secret)
		}
	}
	return found
}

// mask gives secrets that overlap one mask.
func mask(s string, secrets []span) string {
	if len(secrets) == 0 {
		return s
	}
	slices.SortFunc(secrets, func(a, b span) int { return a.start - b.start })
	var masked strings.Builder
	copied := 0
	for _, secret := range secrets {
		if secret.start >= copied {
			masked.WriteString(s[copied:secret.start] + model.Mask)
		}
		copied = max(copied, secret.end)
	}
	return masked.String() + s[copied:]
}
