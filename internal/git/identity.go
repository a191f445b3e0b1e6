package git

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/readonly"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

// Describe tells of the place's repository as far as that needs no git.
func (p Place) Describe() model.Repository {
	if !p.InGit() {
		return model.Repository{Dir: p.Root}
	}
	made := model.Undated
	if at := p.made(); !at.IsZero() {
		made = at.Format(time.RFC3339Nano)
	}
	return model.Repository{Dir: p.CommonDir, Made: made}
}

// made goes by a file that git writes once, and never again.
func (p Place) made() time.Time { return modified(filepath.Join(p.CommonDir, "description")) }

// Arrival bounds the moment at which the checkout came to its root: it was made there, or made earlier and moved there.
func (p Place) Arrival() (earliest, latest time.Time) {
	if link := filepath.Join(p.Root, ".git"); p.GitDir == link {
		earliest = p.made()
	} else if p.InGit() {
		earliest = modified(link)
	}
	latest = slices.MaxFunc([]time.Time{earliest, modified(filepath.Dir(p.Root))}, time.Time.Compare)
	return earliest, latest
}

// LastChangeAround is when a folder, or else the nearest above it that exists, last gained or lost a name.
// What has gone from there went no later.
func LastChangeAround(dir string) time.Time {
	for !readonly.Exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return modified(dir)
}

func modified(path string) time.Time {
	if info, err := os.Stat(path); err == nil {
		return info.ModTime().UTC()
	}
	return time.Time{}
}

// Identity returns the project's name, and the repository with its keys. Finding root commits walks
// the whole history, so known ones are kept if the repository has them.
// With an error git could not read the repository, and the keys are not complete.
func (p Place) Identity(ctx context.Context, knownRoots []string) (name string, found model.Repository, err error) {
	name, found = filepath.Base(p.Root), p.Describe()
	keys := &found.Keys
	if !p.InGit() {
		return name, found, nil
	}
	if filepath.Base(p.CommonDir) == ".git" {
		name = filepath.Base(filepath.Dir(p.CommonDir))
	}
	given := ""
	settings, err := p.Runner().Config(ctx, `^(remote\..*\.url|agentsync\.project)$`)
	if err != nil {
		return name, found, err
	}
	for _, setting := range settings {
		key, value := setting.Key, setting.Value
		if key == "remote.origin.url" && found.Origins == nil { // git fetches from the first
			found.Origins = []string{text.Hash(cmp.Or(NormaliseRemote(value), p.localRemote(value)))}
		}
		switch remote := NormaliseRemote(value); {
		case key == "agentsync.project":
			given = value
		case remote != "" && (key == "remote.origin.url" || len(keys.Remotes) == 0):
			name, keys.Remotes = path.Base(remote), model.Union([]string{text.Hash(remote)}, keys.Remotes...)
		case remote != "":
			keys.Remotes = model.Union(keys.Remotes, text.Hash(remote))
		}
	}
	if given != "" {
		name, keys.Named = given, text.Hash("named", given)
	}
	if len(settings) > 0 {
		expanded, origins, err := p.expandedRemotes(ctx)
		if err != nil {
			return name, found, err
		}
		// These come last, since the first key is a new project's id.
		keys.Remotes = model.Union(keys.Remotes, expanded...)
		found.Origins = model.Union(found.Origins, origins...)
	}
	if len(knownRoots) > 0 {
		// If git fails on a root that it lacks, as in a partial clone, the walk below tells.
		if _, err := p.Git(ctx, "cat-file", "-e", knownRoots[0]); err == nil {
			keys.Roots = knownRoots
			return name, found, nil
		}
	}
	roots, err := p.Git(ctx, "rev-list", "--ignore-missing", "--max-parents=0", "HEAD", "--")
	keys.Roots = strings.Fields(roots)
	slices.Reverse(keys.Roots)
	return name, found, err
}

// localRemote resolves the address of a remote on this machine.
func (p Place) localRemote(address string) string {
	if address = strings.TrimPrefix(address, "file://"); !filepath.IsAbs(address) {
		address = filepath.Join(p.Root, address)
	}
	return strings.TrimSuffix(safewrite.Resolve(address), string(filepath.Separator)+".git")
}

// expandedRemotes returns the keys of the remotes as git and ssh reach them,
// without the short names that only this user's settings know, and in their usual forms. Those of origin come twice.
func (p Place) expandedRemotes(ctx context.Context) (keys, origins []string, _ error) {
	listed, err := p.Git(ctx, "remote", "--verbose") // with url.*.insteadOf applied
	for line := range strings.Lines(listed) {
		fields := strings.Fields(line)
		if len(fields) < 3 || fields[2] != "(fetch)" {
			continue
		}
		address := fields[1]
		host, repository, isRemote := strings.Cut(NormaliseRemote(address), "/")
		if !isRemote {
			continue
		}
		if scheme, _, hasScheme := strings.Cut(address, "://"); !hasScheme || strings.Contains(scheme, "ssh") {
			// ssh matches an alias in the case in which it is written.
			written := regexp.MustCompile("(?i)" + regexp.QuoteMeta(strings.ToValidUTF8(host, ""))).FindString(address)
			host = cmp.Or(sshHostName(ctx, written), host)
		}
		forms := []string{text.Hash(host + "/" + repository), text.Hash(usualAddress(host + "/" + repository))}
		if keys = append(keys, forms...); fields[0] == "origin" {
			origins = forms
		}
	}
	return keys, origins, err
}

// sshHostName asks ssh which host a name stands for, which opens no connection. It is "" if ssh cannot say.
func sshHostName(ctx context.Context, alias string) string {
	home, _ := os.UserHomeDir()
	config := filepath.Join(home, ".ssh", "config")
	if !readonly.Exists(config) {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	ssh := exec.CommandContext(ctx, "ssh", "-G", "-F", config, "-o", "CanonicalizeHostname=no", "--", alias)
	ssh.WaitDelay = time.Second
	settings, _ := ssh.Output()
	for line := range strings.Lines(string(settings)) {
		if name, found := strings.CutPrefix(line, "hostname "); found {
			return strings.ToLower(strings.TrimSpace(name))
		}
	}
	return ""
}
