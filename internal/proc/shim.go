package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// WithoutShim returns a command that runs without the batch file which npm puts
// in front of a program on Windows. cmd.exe would cut an argument at its first
// line end, and run parts of it as commands. Any other command is returned as it is.
func WithoutShim(goos string, command []string) []string {
	if goos != "windows" {
		return command
	}
	shim, err := exec.LookPath(command[0])
	if err != nil || !strings.EqualFold(filepath.Ext(shim), ".cmd") {
		return command
	}
	content, _ := os.ReadFile(shim) // one that cannot be read names nothing
	// The last line that passes all arguments on names the program, from the shim's own folder.
	calls := regexp.MustCompile(`"%~?dp0%?\\([^"]+)"\s+%\*`).FindAllSubmatch(content, -1)
	if calls == nil {
		return command
	}
	dir := filepath.Dir(shim)
	program := filepath.Join(dir, strings.ReplaceAll(string(calls[len(calls)-1][1]), `\`, "/"))
	direct := append([]string{program}, command[1:]...)
	switch node := filepath.Join(dir, "node.exe"); {
	case strings.EqualFold(filepath.Ext(program), ".exe"):
		return direct
	case !strings.Contains(string(content), "node.exe"):
		return command
	case isProgram(node):
		return append([]string{node}, direct...)
	}
	return append([]string{"node"}, direct...)
}

func isProgram(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}
