package git_test

import (
	"testing"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/testkit/gittest"
	"agentsync/internal/text"
)

// No address is contacted.
func TestTheAddressesOfOneRepositoryAreOneProject(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	repositories := [][]string{
		{"git@github.com:acme/shop.git", "https://github.com/acme/shop", "ssh://git@ssh.github.com:443/acme/shop.git"},
		{"https://gitlab.com/acme/shop", "ssh://git@altssh.gitlab.com:443/acme/shop.git"},
		{"https://gitlab.com/scm/acme/shop"},
		{"https://ann@bitbucket.org/acme/shop.git", "ssh://git@altssh.bitbucket.org:443/acme/shop.git"},
		{
			"git@ssh.dev.azure.com:v3/acme/My%20Store/shop", "https://acme@dev.azure.com/acme/My%20Store/_git/shop",
			"acme@vs-ssh.visualstudio.com:v3/acme/My%20Store/shop", "https://acme.visualstudio.com/My%20Store/_git/shop",
			"https://acme.visualstudio.com/DefaultCollection/My%20Store/_git/_optimized/shop",
		},
		{"git@ssh.dev.azure.com:v3/acme/shop/shop", "https://acme.visualstudio.com/_git/shop"},
		{"git@ssh.dev.azure.com:v3/other/shop/shop"},
		{
			"ssh://git@git.example:7999/store/shop.git", "https://git.example/scm/store/shop.git",
			"https://git.example/bitbucket/scm/STORE/shop.git",
		},
		{"ssh://git@git.example:7999/~ann/shop.git", "https://git.example/scm/~ann/shop.git"},
	}
	r := gittest.New(t, "a", "1")
	keys, group := map[string]model.ProjectKeys{}, map[string]int{}
	for i, addresses := range repositories {
		for _, address := range addresses {
			r.Git("config", "remote.origin.url", address)
			_, repository, err := r.Place().Identity(t.Context(), nil)
			found := repository.Keys
			// The first key is the id of projects that are already stored and shared.
			if err != nil || found.Remotes[0] != text.Hash(git.NormaliseRemote(address)) {
				t.Errorf("%s has the keys %v (%v)", address, found, err)
			}
			keys[address], group[address] = found, i
		}
	}
	for a := range keys {
		for b := range keys {
			if matches := keys[a].Matches(keys[b]); matches != (group[a] == group[b]) {
				t.Errorf("%s and %s are one project: %v", a, b, matches)
			}
		}
	}
}
