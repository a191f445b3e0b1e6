package cursor

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// folderFinder works out where composers ran, for one read. Each version of
// Cursor records this in another place, so a place that cannot be read is
// passed over. The lists are loaded when first needed.
type folderFinder struct {
	*adapter
	db       *readonly.DB
	headers  func() map[string]gjson.Result // by composer
	metadata func() map[string]gjson.Result // by window
	windowOf func() map[string]string       // by composer
	slugOf   func() map[string]string       // by composer
}

func (a *adapter) newFolderFinder(ctx context.Context, db *readonly.DB) *folderFinder {
	list := func(key, path, idField string) func() map[string]gjson.Result {
		return sync.OnceValue(func() map[string]gjson.Result {
			value, _ := db.Text(`SELECT value FROM ItemTable WHERE key = ?`, key)
			items := gjson.Parse(value)
			if !items.IsArray() {
				items = items.Get(path)
			}
			return model.KeyBy(items.Array(), func(item gjson.Result) string { return item.Get(idField).Str })
		})
	}
	return &folderFinder{
		adapter: a, db: db,
		headers:  list("composer.composerHeaders", "allComposers", "composerId"),
		metadata: list("workspaceMetadata.entries", "entries", "workspaceId"),
		windowOf: sync.OnceValue(func() map[string]string { return a.windows.byComposer(ctx, a.workspaceStorage()) }),
		slugOf:   sync.OnceValue(a.transcriptSlugs),
	}
}

// find returns a composer's folder, or failing that its slug.
func (f *folderFinder) find(id string, composer map[string]gjson.Result, talk *conversation) (dir, key string) {
	for _, lookUp := range []func() string{
		func() string { return f.ofIdentifier(composer["workspaceIdentifier"]) },
		func() string { return f.inHeaderTable(id) },
		func() string { return f.ofIdentifier(f.headers()[id].Get("workspaceIdentifier")) },
		func() string { return f.ofMetadata(composer["workspaceMetadata"]) },
		func() string { return f.ofWindow(f.windowOf()[id]) },
	} {
		if dir := lookUp(); dir != "" {
			return dir, ""
		}
	}
	return f.infer(id, composer, talk)
}

func (f *folderFinder) ofIdentifier(identifier gjson.Result) string {
	if dir := storefile.WorkspacePath(identifier.Get("uri")); dir != "" {
		return folderOf(dir)
	}
	return cmp.Or(storefile.FirstWorkspaceFolder(storefile.WorkspacePath(identifier.Get("configPath"))), f.ofWindow(identifier.Get("id").Str))
}

func (f *folderFinder) inHeaderTable(id string) string {
	rows, _ := f.db.Rows(`SELECT value, workspaceId FROM composerHeaders WHERE composerId = ?`, id)
	if len(rows) == 0 {
		return ""
	}
	return cmp.Or(f.ofIdentifier(gjson.Get(rows[0].Text(0), "workspaceIdentifier")), f.ofWindow(rows[0].Text(1)))
}

func (f *folderFinder) ofWindow(id string) string {
	if id == "" {
		return ""
	}
	if dir := storefile.WorkspaceFolder(filepath.Join(f.workspaceStorage(), filepath.Base(id))); dir != "" {
		return dir
	}
	return f.ofMetadata(f.metadata()[id])
}

func (f *folderFinder) ofMetadata(entry gjson.Result) string {
	shown := entry.Get("displayPath").Str
	if shown == "~" || strings.HasPrefix(shown, "~/") || strings.HasPrefix(shown, `~\`) {
		shown = f.home + shown[1:]
	}
	return folderOf(cmp.Or(storefile.WorkspacePath(entry.Get("folderUri")), recorded.Path("", shown)))
}

func folderOf(path string) string {
	if filepath.Ext(path) == ".code-workspace" {
		return storefile.FirstWorkspaceFolder(path)
	}
	return path
}

// ownProjectDir matches Cursor's own folder for a project, and a file in it.
var ownProjectDir = regexp.MustCompile(`[/\\]\.cursor[/\\]projects[/\\]([^/\\]+)`)

// infer goes by the first bubbles, and by the files that the composer touched.
func (f *folderFinder) infer(id string, composer map[string]gjson.Result, talk *conversation) (dir, key string) {
	const bubblesToTry = 20
	var file string
	for uri := range composer["originalFileStates"].ForEach {
		file = cmp.Or(file, storefile.WorkspacePath(uri))
	}
	for i := 0; i < min(len(talk.headers), bubblesToTry) && (i == 0 || file == ""); i++ {
		fields, _ := talk.load(i) // reported when it is read for its entries
		project := storefile.WorkspacePath(fields["workspaceProjectDir"])
		if match := ownProjectDir.FindStringSubmatch(project); match != nil {
			project, key = "", slugKey(match[1])
		}
		if dir := cmp.Or(storefile.WorkspacePath(fields["workspaceUris"].Get("0")), project); dir != "" {
			return dir, ""
		}
		if path := editorCall(fields["toolFormerData"].Map()).absolutePath(); !ownProjectDir.MatchString(path) {
			file = cmp.Or(file, path)
		}
	}
	if key = cmp.Or(key, f.slugOf()[id]); key != "" {
		return ancestorWithSlug(file, key), key
	}
	return storefile.EnclosingWorkspace(file), ""
}

// slugKey turns the name of a folder in ~/.cursor/projects into a CwdKey.
func slugKey(folder string) string {
	if folder == "empty-window" {
		return ""
	}
	return slug(folder)
}

// ancestorWithSlug recovers a folder from a file inside it, since a slug cannot be decoded.
func ancestorWithSlug(file, key string) string {
	for dir, below := recorded.Path(file, ".."), ""; dir != below; dir, below = recorded.Path(dir, ".."), dir {
		if key != "" && slug(dir) == key {
			return dir
		}
	}
	return ""
}

func (a *adapter) transcriptSlugs() map[string]string {
	slugs := map[string]string{}
	projects, _ := readonly.ReadDir(filepath.Join(a.dot, "projects"))
	for _, project := range projects {
		transcripts, _ := readonly.ReadDir(filepath.Join(a.dot, "projects", project.Name(), transcriptsDir))
		for _, transcript := range transcripts {
			slugs[recorded.Stem(transcript.Name())] = slugKey(project.Name())
		}
	}
	return slugs
}
