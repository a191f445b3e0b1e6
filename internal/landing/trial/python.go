package trial

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"agentsync/internal/text"
)

//go:embed sitecustomize.py
var siteCustomize []byte

// A steered Python leaves these in the folder of steerPython.
const (
	importedFile = "imported" // it imported code of the scratch checkout
	strayedFile  = "strayed"  // it started its real environment's Python unsteered; this holds that folder
)

// script is siteCustomize with the folders filled in. JSON's form of a string is Python's too.
func (r relocation) script(tools string) []byte {
	settings, _ := json.Marshal(map[string]any{"moves": r, "tools": tools}) // strings alone
	literal, _ := json.Marshal(string(settings))
	return bytes.Replace(siteCustomize, []byte(`"{}"`), literal, 1)
}

// steerPython returns the variables that make a Python which was not copied, such as the system's, import from
// the scratch checkout. Commands often set PYTHONPATH themselves, so the user's site folder is a second way in.
func (r relocation) steerPython(tools, pythonPath, userBase string) (env []string, err error) {
	separator := string(os.PathListSeparator)
	env = []string{"PYTHONPATH=" + strings.TrimSuffix(tools+separator+pythonPath, separator)}
	script := r.script(tools)
	err = os.WriteFile(filepath.Join(tools, "sitecustomize.py"), script, 0o600)
	if runtime.GOOS != "linux" { // elsewhere that folder's name depends on how Python was built
		return env, err
	}
	const oldest, newest = 8, 20
	base := filepath.Join(tools, "user")
	for minor := oldest; minor <= newest; minor++ {
		site := fmt.Sprintf("lib/python3.%d/site-packages", minor)
		own, _ := json.Marshal(filepath.Join(userBase, site))
		err = errors.Join(err, os.MkdirAll(filepath.Join(base, site), 0o700),
			os.WriteFile(filepath.Join(base, site, "user.pth"), fmt.Appendf(nil, "import site; site.addsitedir(%s)\n", own), 0o600),
			os.WriteFile(filepath.Join(base, site, "usercustomize.py"), script, 0o600))
	}
	return append(env, "PYTHONUSERBASE="+base), err
}

var (
	setsPythonPath    = regexp.MustCompile(`(^|[\s;&|("'])PYTHONPATH=\S`)
	clearsEnvironment = regexp.MustCompile(`\benv +(-i|-|--ignore-environment) +[^-\s]`)
)

// keepSteering puts the folder of steerPython back into a line of commands that would take it off PYTHONPATH.
func keepSteering(line, tools string) string {
	if runtime.GOOS == "windows" {
		return line
	}
	line = setsPythonPath.ReplaceAllStringFunc(line, func(match string) string {
		return strings.Replace(match, "=", "="+text.ShellWord(tools)+":", 1)
	})
	return clearsEnvironment.ReplaceAllStringFunc(line, func(match string) string {
		last := strings.LastIndex(match, " ")
		return match[:last] + " PYTHONPATH=" + text.ShellWord(tools) + match[last:]
	})
}
