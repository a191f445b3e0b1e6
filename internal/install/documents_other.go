//go:build !windows

package install

import (
	"os/exec"
	"runtime"
	"strings"
)

// Documents asks a Linux desktop for the user's folder of documents, whose name it translates. It is "" if unknown.
func Documents() string {
	if runtime.GOOS != "linux" {
		return ""
	}
	dir, _ := exec.Command("xdg-user-dir", "DOCUMENTS").Output()
	return strings.TrimSpace(string(dir))
}
