package trial

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/readonly"
	"agentsync/internal/team/privacy"
)

var (
	secretName = regexp.MustCompile(`(?i)pass|pw$|secret|token|key|cred|auth|salt|cookie|hook|dsn`)
	setting    = regexp.MustCompile(`(?m)^\W*(?:export )?([\w.-]+)["']?\s*[=:]\s*["']?([^\s"']+)`)
)

// findSecrets lists the values that a check may print without their names: those
// of its variables and of the included files that look secret. The longest comes first.
func findSecrets(options Options, included map[string]string) []string {
	const shortest = 6
	pairs := slices.Clone(options.Env)
	for _, content := range included {
		for _, match := range setting.FindAllStringSubmatch(content, -1) {
			pairs = append(pairs, match[1]+"="+match[2])
		}
	}
	secrets := slices.Clone(options.Secrets)
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		namedSecret := secretName.MatchString(name) && !readonly.Exists(value)
		if len(value) >= shortest && (namedSecret || privacy.Redact(pair, nil) != pair) {
			secrets = append(secrets, value)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return secrets
}

// mask hides secrets in a check's output, which is stored and shown to agents and to other hosts.
func (u *setup) mask(output string) string {
	for _, secret := range u.secrets {
		output = strings.ReplaceAll(output, secret, model.Mask)
	}
	return privacy.Redact(output, nil)
}
