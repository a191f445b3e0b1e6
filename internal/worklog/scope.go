package worklog

import (
	"path"
	"slices"
	"strings"

	"agentsync/conflicts/symbols"
	"agentsync/internal/text"
	"agentsync/internal/trace"
)

// scope says how a file's names meet those of other files. A declaration and
// a use each turn into hashed keys, and have to do with each other only if
// they share one. That takes the same package, or an import of the declaring
// module, so names that merely match stay apart.
type scope struct {
	local   string // what the file shares without an import
	module  string // the word by which others import it
	file    string
	imports []imported
}

type imported struct {
	modules  []string
	names    map[string]bool // the words of the import statement
	wildcard bool
}

func scopeOf(file string, content *trace.Text) scope {
	dir, extension := path.Dir(file), path.Ext(file)
	s := scope{local: file, file: file, module: strings.TrimSuffix(path.Base(file), extension)}
	switch extension {
	case ".go", ".java", ".kt", ".cs", ".php":
		s.local = dir + "/"
	case ".swift", ".rb":
		s.local = "/"
	}
	if extension == ".go" || slices.Contains([]string{"index", "__init__", "mod"}, s.module) {
		s.module = path.Base(dir)
	}
	if i := slices.IndexFunc(content.Lines, func(line string) bool { return strings.HasPrefix(line, "package ") }); extension == ".go" && dir == "." && i >= 0 {
		s.module = strings.TrimSpace(strings.TrimPrefix(content.Lines[i], "package "))
	}
	for _, symbol := range content.Outline() {
		if target, isImport := strings.CutPrefix(symbol.Name, "import "); isImport && symbol.End <= len(content.Lines) {
			statement := content.Lines[symbol.Start-1 : symbol.End]
			s.imports = append(s.imports, imported{
				modules: modulesIn(target, extension), names: words(statement...),
				wildcard: strings.Contains(statement[0], "*") || strings.Contains(statement[0], "#include"),
			})
		}
	}
	return s
}

// modulesIn returns the words of an import that may name a module: the last,
// and the one before, since the last may be an extension or a name within it.
func modulesIn(target, extension string) []string {
	if extension == ".go" {
		if major := path.Base(target); len(major) > 1 && major[0] == 'v' && strings.Trim(major[1:], "0123456789") == "" {
			target = path.Dir(target)
		}
		return []string{path.Base(target)}
	}
	parts := strings.FieldsFunc(target, func(r rune) bool { return strings.ContainsRune(`./:\{}* `, r) })
	return parts[max(len(parts)-2, 0):]
}

func key(scope, name string) string { return text.Hash(scope, name)[:10] }

// everydayMembers belong to so many types that a match means nothing.
const everydayMembers = " add append apply build call clear clone close contains count create data delete equal equals err error filter find flush format get handle has id index init insert items join key keys kind len length list load lock map name new next open parse path pop print push put read remove reset run save send set size sort start status stop string text time tostring type unlock update value values wait write "

func (s scope) keysOf(symbol symbols.Symbol) []string {
	name := symbol.Name
	if dot := strings.LastIndex(name, "."); dot >= 0 {
		if name = name[dot:]; strings.Contains(everydayMembers, " "+strings.ToLower(name[1:])+" ") {
			return nil
		}
	}
	return []string{key(s.local, name), key("module "+s.module, name)}
}

// slotOf is equal for two declarations that cannot both stand.
func (s scope) slotOf(symbol symbols.Symbol) string {
	switch path.Ext(s.file) {
	case ".go":
		return key(s.local, symbol.Name)
	case ".java", ".kt", ".cs", ".swift", ".cpp", ".cc", ".hpp": // these overload
		return key(s.file, symbol.Name+symbol.Signature)
	}
	return key(s.file, symbol.Name)
}

func (s scope) keysOfUse(use symbols.Use) []string {
	var keys []string
	through := func(name string, test func(imported) bool) {
		for _, statement := range s.imports {
			for i := 0; test(statement) && i < len(statement.modules); i++ {
				keys = append(keys, key("module "+statement.modules[i], name))
			}
		}
	}
	isGo := path.Ext(s.file) == ".go"
	if use.Qualifier == "" {
		through(use.Name, func(statement imported) bool { return !isGo && (statement.wildcard || statement.names[use.Name]) })
		return append(keys, key(s.local, use.Name))
	}
	through(use.Name, func(statement imported) bool { return statement.names[use.Qualifier] })
	if isGo && len(keys) > 0 {
		return keys
	}
	through("."+use.Name, func(imported) bool { return true })
	return append(keys, key(s.local, "."+use.Name))
}
