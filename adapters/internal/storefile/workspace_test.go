package storefile_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"agentsync/adapters/internal/storefile"
	"agentsync/internal/testkit/adaptertest"
)

func TestFolder(t *testing.T) {
	home := adaptertest.Home(t, map[string]string{"w/all.code-workspace": `{"folders":[{"path":"../shop"}, /* more */ {"path":"b"},]}`})
	for content, want := range map[string]string{
		`{"folder":"file:///home/dev/my%20shop"}`:                                    "/home/dev/my shop",
		`{"folder":"file:///c%3A/dev/shop"}`:                                         `c:\dev\shop`,
		`{"folder":"vscode-remote://ssh-remote%2Bbox/srv/my%20shop"}`:                "/srv/my shop",
		fmt.Sprintf(`{"workspace":%q}`, filepath.Join(home, "w/all.code-workspace")): filepath.Join(home, "shop"),
		`{"workspace":"file:///gone.code-workspace"}`:                                "",
		`{`: "",
	} {
		adaptertest.Write(t, filepath.Join(home, "workspace.json"), content)
		adaptertest.Equal(t, content, want, storefile.WorkspaceFolder(home))
	}
}

func TestEnclosing(t *testing.T) {
	home := adaptertest.Home(t, map[string]string{"shop/.git/HEAD": ""})
	adaptertest.Equal(t, "in a repository", filepath.Join(home, "shop"), storefile.EnclosingWorkspace(filepath.Join(home, "shop/cart/tax.go")))
	adaptertest.Equal(t, "elsewhere", `Z:\gone`, storefile.EnclosingWorkspace(`Z:\gone\a.go`))
	adaptertest.Equal(t, "no file", "", storefile.EnclosingWorkspace(""))
}
