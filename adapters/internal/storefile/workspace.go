package storefile

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/readonly"
)

// WorkspaceFolder returns the folder that a directory of workspaceStorage stands for,
// or "" for a window without one.
func WorkspaceFolder(storage string) string {
	content, _ := readonly.ReadFile(filepath.Join(storage, "workspace.json")) // an empty window has none
	if file := WorkspacePath(gjson.GetBytes(content, "workspace")); file != "" {
		return FirstWorkspaceFolder(file)
	}
	return WorkspacePath(gjson.GetBytes(content, "folder"))
}

// FirstWorkspaceFolder returns the first folder that a .code-workspace file lists.
func FirstWorkspaceFolder(file string) string {
	content, err := readonly.ReadFile(file)
	if err == nil {
		content, err = hujson.Standardize(content)
	}
	if err != nil {
		return ""
	}
	first := gjson.GetBytes(content, "folders.0")
	return cmp.Or(WorkspacePath(first.Get("uri")), recorded.Path(filepath.Dir(file), first.Get("path").Str))
}

// WorkspacePath reads a location in any of the editor's forms: a path, a URI, or a URI
// taken apart into an object. For a remote window it is the remote path.
func WorkspacePath(location gjson.Result) string {
	text := location.Str
	if location.IsObject() {
		text = cmp.Or(location.Get("external").Str, location.Get("fsPath").Str, location.Get("path").Str)
	}
	if rest, remote := strings.CutPrefix(text, "vscode-remote://"); remote {
		_, path, _ := strings.Cut(rest, "/")
		text, _ = url.PathUnescape("/" + path) // empty if malformed
	}
	return recorded.Path("", text)
}

// EnclosingWorkspace returns the repository that holds a file, or else the file's own
// folder. It is the last resort for a session whose store names no folder.
func EnclosingWorkspace(file string) string {
	own := recorded.Path(file, "..")
	for dir, below := own, ""; dir != below; dir, below = recorded.Path(dir, ".."), dir {
		if readonly.Exists(filepath.Join(dir, ".git")) {
			return dir
		}
	}
	return own
}
