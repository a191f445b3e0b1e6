package git

import (
	"net/url"
	"regexp"
	"strings"
)

// NormaliseRemote reduces the ways to write one remote to host/path, without
// credentials. A path on this machine gives "": it means nothing elsewhere.
func NormaliseRemote(remote string) string {
	var host, repository string
	if strings.Contains(remote, "://") {
		parsed, err := url.Parse(remote)
		if err != nil || parsed.Scheme == "file" {
			return ""
		}
		host, repository = parsed.Hostname(), parsed.Path
	} else {
		var found bool
		host, repository, found = strings.Cut(remote, ":")
		if isDrive := len(host) == 1; !found || isDrive || strings.ContainsAny(host, `/\`) {
			return ""
		}
		host = host[strings.LastIndex(host, "@")+1:]
	}
	return strings.ToLower(host + "/" + strings.TrimSuffix(strings.Trim(repository, "/"), ".git"))
}

// otherAddresses rewrite a normalised remote to the usual address of the same
// repository, for the services whose ssh and https addresses differ in host or path.
var otherAddresses = []struct {
	pattern *regexp.Regexp
	usual   string
}{
	// ssh on port 443, and other second names of a host.
	{regexp.MustCompile(`^(?:ssh|altssh|www)\.(github\.com|gitlab\.com|bitbucket\.org)/`), "$1/"},
	{regexp.MustCompile(`^hf\.co/`), "huggingface.co/"},
	// Azure DevOps, whose usual address is dev.azure.com/ORGANISATION/PROJECT/_git/REPOSITORY.
	{regexp.MustCompile(`^(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/([^/]+/[^/]+)/`), "dev.azure.com/$1/_git/"},
	{regexp.MustCompile(`^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?`), "dev.azure.com/$1/"},
	{regexp.MustCompile(`^(dev\.azure\.com/.+/_git)/_(?:optimized|full)/`), "$1/"},
	{regexp.MustCompile(`^(dev\.azure\.com/[^/]+)/_git/([^/]+)$`), "$1/$2/_git/$2"},
}

// dataCenter matches an https address of Bitbucket Data Center, whose ssh address has only the project and repository.
var dataCenter = regexp.MustCompile(`^([^/]+)(?:/[^/]+)?/scm(/[^/]+/[^/]+)$`)

// usualAddress returns the one form that all of a service's addresses for a normalised remote have in common.
func usualAddress(remote string) string {
	if decoded, err := url.PathUnescape(remote); err == nil { // only a URL has been decoded so far
		remote = strings.ToLower(decoded)
	}
	for _, other := range otherAddresses {
		remote = other.pattern.ReplaceAllString(remote, other.usual)
	}
	if strings.HasPrefix(remote, "gitlab.") { // there, scm is a group like any other
		return remote
	}
	return dataCenter.ReplaceAllString(remote, "$1$2")
}
