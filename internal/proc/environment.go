package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// CleanEnvironment drops what was meant for one command or one project. A process
// that serves every project must not depend on which of them started it.
func CleanEnvironment() {
	trusted := trustedFolders()
	dirs := filepath.SplitList(os.Getenv("PATH"))
	setPath(slices.DeleteFunc(dirs, isForOneProject))
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		if strings.HasPrefix(name, "GIT_") && !isLastingGitSetting(name, value) {
			_ = os.Unsetenv(name)
		}
	}
	for i, dir := range trusted {
		_ = os.Setenv(fmt.Sprint("GIT_CONFIG_KEY_", i), "safe.directory")
		_ = os.Setenv(fmt.Sprint("GIT_CONFIG_VALUE_", i), dir)
		_ = os.Setenv("GIT_CONFIG_COUNT", strconv.Itoa(i+1))
	}
}

// trustedFolders lists the values of safe.directory, without which git reads nothing in many containers.
func trustedFolders() (dirs []string) {
	const most = 1000
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for i := range min(count, most) {
		if strings.EqualFold(os.Getenv(fmt.Sprint("GIT_CONFIG_KEY_", i)), "safe.directory") {
			dirs = append(dirs, os.Getenv(fmt.Sprint("GIT_CONFIG_VALUE_", i)))
		}
	}
	return dirs
}

func isForOneProject(dir string) bool {
	return !filepath.IsAbs(dir) || strings.HasSuffix(filepath.ToSlash(dir), "/node_modules/.bin") && isInProject(dir)
}

// isInProject tells a project's packages from those that a user keeps elsewhere.
func isInProject(bin string) bool {
	_, err := os.Stat(filepath.Join(bin, "..", "..", ".git"))
	return err == nil
}

// isLastingGitSetting is true for a variable that says where the user keeps git's settings.
func isLastingGitSetting(name, value string) bool {
	if name == "GIT_CONFIG_GLOBAL" || name == "GIT_CONFIG_SYSTEM" {
		info, err := os.Stat(value)
		return err == nil && info.Mode().IsRegular() && filepath.IsAbs(value)
	}
	return name == "GIT_CONFIG_NOSYSTEM"
}

// pathMu is held from reading PATH to setting it.
var pathMu sync.Mutex

func setPath(dirs []string) { _ = os.Setenv("PATH", strings.Join(dirs, string(os.PathListSeparator))) }

// BorrowFromPath looks in another process's PATH for a program that ours lacks, and adds its folder.
func BorrowFromPath(program, path string) {
	pathMu.Lock()
	defer pathMu.Unlock()
	if path == os.Getenv("PATH") || isProgram(program) {
		return
	}
	for _, dir := range filepath.SplitList(path) {
		if !isForOneProject(dir) && isProgram(filepath.Join(dir, program)) {
			setPath(append(filepath.SplitList(os.Getenv("PATH")), dir))
			return
		}
	}
}
