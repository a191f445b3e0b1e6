package conflicts

import (
	"path"
	"slices"
	"strings"

	"agentsync/conflicts/symbols"
	"agentsync/internal/text"
)

// scope says how a file's names meet those of other files. A declaration and
// a use each turn into hashed keys, and have to do with each other only if
// they share one. That takes the same package, or an import of the declaring
// module, so names that merely match stay apart.
type scope struct {
	local   string // what the file shares without an import
	module  string // the word by which others import it
	file    string
	folder  string // the word by which others import its folder, where that passes on the file's names
	builds  string // the systems that a Go file is limited to
	imports []imported
}

type imported struct {
	modules  []string
	folder   string          // that it names, if it names one
	names    map[string]bool // the words of the import statement
	wildcard bool
}

func scopeOf(file string, content SourceFile) scope {
	dir, extension := path.Dir(file), path.Ext(file)
	s := scope{local: file, file: file, module: strings.TrimSuffix(path.Base(file), extension)}
	switch extension {
	case ".go", ".java", ".kt", ".cs", ".php":
		s.local = dir + "/"
	case ".swift", ".rb":
		s.local = "/"
	}
	if passesNamesOn(extension) {
		s.folder = path.Base(dir)
	} else if extension == ".go" {
		s.builds = buildsOf(s.module, content.Lines)
	}
	if extension == ".go" || slices.Contains([]string{"index", "__init__", "mod"}, s.module) {
		s.module = path.Base(dir)
	}
	isPackageClause := func(line string) bool { return strings.HasPrefix(line, "package ") }
	if i := slices.IndexFunc(content.Lines, isPackageClause); extension == ".go" && dir == "." && i >= 0 {
		s.module = strings.TrimSpace(strings.TrimPrefix(content.Lines[i], "package "))
	}
	for _, symbol := range content.Outline() {
		if target, isImport := strings.CutPrefix(symbol.Name, "import "); isImport && symbol.End <= len(content.Lines) {
			statement := content.Lines[symbol.Start-1 : symbol.End]
			s.imports = append(s.imports, imported{
				modules: modulesIn(target, extension), folder: folderIn(target, extension),
				names:    text.Words(statement...),
				wildcard: strings.Contains(statement[0], "*") || strings.Contains(statement[0], "#include"),
			})
		}
	}
	return s
}

// passesNamesOn is true where a file's names are also imported by way of its
// folder: through an index file, or as a package.
func passesNamesOn(extension string) bool {
	return slices.Contains([]string{".ts", ".tsx", ".js", ".jsx", ".mjs", ".kt"}, extension)
}

func folderIn(target, extension string) string {
	switch modules := modulesIn(target, extension); {
	case len(modules) == 0 || !passesNamesOn(extension):
		return ""
	case extension == ".kt": // the last word is the name itself
		return modules[0]
	default:
		return modules[len(modules)-1]
	}
}

const goSystems = " " +
	"aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows 386 " +
	"amd64 arm arm64 loong64 ppc64le riscv64 s390x wasm "

// buildsOf words a Go file's build constraints, from its name and its header.
func buildsOf(name string, lines []string) (builds string) {
	for _, part := range strings.Split(name, "_")[1:] {
		if strings.Contains(goSystems, " "+part+" ") {
			builds += " " + part
		}
	}
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "//go:build") }); i >= 0 {
		builds += strings.TrimSpace(lines[i])
	}
	return builds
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
const everydayMembers = " " +
	"add append apply build call clear clone close contains count create data delete equal equals err error " +
	"filter find flush format get handle has id index init insert items join key keys kind len length list " +
	"load lock map name new next open parse path pop print push put read remove reset run save send set size " +
	"sort start status stop string text time tostring type unlock update value values wait write "

func (s scope) keysOf(symbol symbols.Symbol) (keys []string) {
	names := []string{symbol.Name}
	if dot := strings.LastIndex(symbol.Name, "."); dot >= 0 {
		member := symbol.Name[dot:]
		if !s.isGo() {
			names = nil // only Go's uses say whose member they mean
		}
		if !strings.Contains(everydayMembers, " "+strings.ToLower(member[1:])+" ") {
			if s.isGo() && symbol.Kind == "method" {
				member += "()"
			}
			names = append(names, member)
		}
	}
	for _, name := range names {
		keys = append(keys, key(s.local, name), key("module "+s.module, name))
	}
	if s.folder != "" && !strings.Contains(symbol.Name, ".") {
		keys = append(keys, key("folder "+s.folder, symbol.Name))
	}
	return keys
}

func (s scope) isGo() bool { return path.Ext(s.file) == ".go" }

// slotOf is equal for two declarations that cannot both stand.
func (s scope) slotOf(symbol symbols.Symbol) string {
	switch path.Ext(s.file) {
	case ".go":
		return key(s.local+s.builds, symbol.Name)
	case ".java", ".kt", ".cs", ".swift", ".cpp", ".cc", ".hpp": // these overload
		return key(s.file, symbol.Name+symbol.Signature)
	}
	return key(s.file, symbol.Name)
}

// through returns the keys of a name in the modules of the imports that pass a test.
func (s scope) through(name string, test func(imported) bool) (keys []string) {
	for _, statement := range s.imports {
		for i := 0; test(statement) && i < len(statement.modules); i++ {
			keys = append(keys, key("module "+statement.modules[i], name))
		}
		if statement.folder != "" && test(statement) && !strings.HasPrefix(name, ".") {
			keys = append(keys, key("folder "+statement.folder, name))
		}
	}
	return keys
}

func naming(word string) func(imported) bool {
	return func(statement imported) bool { return statement.names[word] }
}

// anywhere returns the keys of a member whose owner is unknown.
func (s scope) anywhere(member string) []string {
	return append(s.through(member, func(imported) bool { return true }), key(s.local, member))
}

func (s scope) keysOfUse(use symbols.Use) []string {
	switch {
	case use.Qualifier == "":
		reaches := func(in imported) bool { return !s.isGo() && (in.wildcard || in.names[use.Name]) }
		return append(s.through(use.Name, reaches), key(s.local, use.Name))
	case s.isGo():
		return s.keysOfGoMember(use)
	}
	keys := append(s.through(use.Name, naming(use.Qualifier)), s.anywhere("."+use.Name)...)
	switch path.Ext(s.file) {
	case ".rs": // a path names its module without an import
		keys = append(keys, key("module "+use.Qualifier, use.Name))
	case ".cs": // an import names no class, but its file is named after it
		keys = append(keys, key("module "+use.Qualifier, "."+use.Name))
	}
	return keys
}

func (s scope) keysOfGoMember(use symbols.Use) (keys []string) {
	pkg, foreign, isForeign := strings.Cut(use.Owner, ".")
	switch {
	case foreign != "":
		return s.through(foreign+"."+use.Name, naming(pkg))
	case use.Owner != "" && !isForeign:
		return []string{key(s.local, use.Owner+"."+use.Name)}
	case use.Owner == "" || use.Qualifier == pkg:
		if keys = s.through(use.Name, naming(use.Qualifier)); len(keys) > 0 {
			return keys
		}
	}
	members := []string{"." + use.Name}
	if use.Called {
		members = append(members, "."+use.Name+"()")
	}
	for _, member := range members {
		if isForeign {
			keys = append(keys, s.through(member, naming(pkg))...)
		} else {
			keys = append(keys, s.anywhere(member)...)
		}
	}
	return keys
}
