package conflicts_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentsync/internal/model"
)

// Both sides change one line, or lines that only differ on disk, and git itself says whether it stops.
func TestAMergeIsRaisedOnlyIfGitStopsWhateverTheAttributes(t *testing.T) {
	const driver = "[merge \"keep\"]\ndriver = true\n"
	for name, setting := range map[string]struct {
		files map[string]string // below the home folder
		stops bool
	}{
		"none":              {nil, true},
		"in the tree":       {map[string]string{"main/.gitattributes": "*.go merge=union"}, false},
		"by a macro":        {map[string]string{"main/.gitattributes": "[attr]log merge=union\ncart.go log"}, false},
		"private":           {map[string]string{"main/.git/info/attributes": "*.go merge=union"}, false},
		"the user's":        {map[string]string{".config/git/attributes": "*.go merge=union"}, false},
		"in a named file":   {map[string]string{"rules": "*.go merge=union", ".gitconfig": "[core]\nattributesFile = ~/rules\n"}, false},
		"a driver":          {map[string]string{"main/.gitattributes": "*.go merge=keep", ".gitconfig": driver}, false},
		"a missing driver":  {map[string]string{"main/.gitattributes": "*.go merge=keep"}, true},
		"a default driver":  {map[string]string{".gitconfig": driver + "[merge]\ndefault = keep\n"}, false},
		"default overruled": {map[string]string{"main/.gitattributes": "*.go merge", ".gitconfig": "[merge]\ndefault = union\n"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := configuredShop(t, setting.files)
			s.ann.change("return sum")
			s.bob.change("return sum")
			wantAsGit(t, s, setting.stops)
		})
	}
}

func TestAMergeIsRaisedWhereAttributesMakeGitStopOnAnyTwoChanges(t *testing.T) {
	const attributes, byDefault = "main/.gitattributes", "[merge]\ndefault = binary\n"
	for name, setting := range map[string]struct {
		files map[string]string
		stops bool
	}{
		"-merge":            {map[string]string{attributes: "*.go -merge"}, true},
		"binary":            {map[string]string{attributes: "*.go binary"}, true},
		"merge=binary":      {map[string]string{attributes: "*.go merge=binary"}, true},
		"by default":        {map[string]string{".gitconfig": byDefault}, true},
		"default overruled": {map[string]string{attributes: "*.go merge", ".gitconfig": byDefault}, false},
		"only -diff":        {map[string]string{attributes: "*.go -diff"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := configuredShop(t, setting.files)
			s.ann.change("return sum")
			s.bob.change("price*percent/100")
			wantAsGit(t, s, setting.stops)
		})
	}
	t.Run("binary content", func(t *testing.T) {
		s := configuredShop(t, map[string]string{attributes: "logo binary", "main/logo": "\x00"})
		s.ann.write("logo", "\x00a")
		s.bob.write("logo", "\x00b")
		wantAsGit(t, s, true)
	})
	t.Run("a rename against an edit", func(t *testing.T) {
		s := configuredShop(t, map[string]string{attributes: "*.go -merge"})
		s.ann.git("mv", "cart.go", "basket.go")
		s.bob.change("return sum")
		wantAsGit(t, s, false)
	})
}

func TestLinesThatDifferOnlyOnDiskRaiseNoMerge(t *testing.T) {
	const stamp = "[filter \"stamp\"]\nsmudge = sed s/@/stamped/\nclean = sed s/stamped/@/\n"
	for name, files := range map[string]map[string]string{
		"ident":    {".config/git/attributes": "notes ident", "main/notes": "one\n$Id$\ntwo\n"},
		"a filter": {".config/git/attributes": "notes filter=stamp", ".gitconfig": stamp, "main/notes": "one\n@\ntwo\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := configuredShop(t, files)
			s.ann.git("rm", "-q", "notes")
			s.ann.git("checkout", "HEAD", "--", "notes")
			s.ann.write("notes", strings.Replace(s.ann.content("notes"), "one", "ONE", 1))
			s.bob.write("notes", strings.Replace(s.bob.content("notes"), "two", "TWO", 1))
			wantAsGit(t, s, false)
		})
	}
}

func configuredShop(t *testing.T, files map[string]string) *shop {
	s := newShop(t)
	home := s.ann.host.Home
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	for name, content := range files {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	s.ann.commit()
	s.bob.git("merge", "main")
	return s
}

func wantAsGit(t *testing.T, s *shop, stops bool) {
	t.Helper()
	found := s.find()
	raised := slices.ContainsFunc(found, func(c model.Conflict) bool { return c.Kind == model.ConflictMerge })
	s.ann.commit()
	s.bob.commit()
	_, merged := s.ann.try("merge", "side")
	if raised != stops || merged == stops || len(found) == 0 {
		t.Errorf("git merged: %v; found %+v", merged, found)
	}
}
