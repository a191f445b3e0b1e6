package self

import (
	"errors"
	"hash/fnv"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
)

// Home is the product's place on one machine.
type Home struct {
	State    string // the folder of everything but the configuration
	Config   string // config.toml
	Programs string // holds a copy of the program, if it was installed where it will not stay
}

// HomeAt keeps everything in one folder, as AGENTSYNC_HOME does.
func HomeAt(dir string) Home {
	return Home{State: dir, Config: filepath.Join(dir, "config.toml"), Programs: filepath.Join(dir, "bin")}
}

// FindHome follows AGENTSYNC_HOME, or else the platform's conventions.
func FindHome() (Home, error) { return FindHomeOn(runtime.GOOS) }

// FindHomeOn is FindHome by the conventions of a given system.
func FindHomeOn(goos string) (Home, error) {
	if dir := os.Getenv("AGENTSYNC_HOME"); dir != "" {
		dir, err := filepath.Abs(dir)
		return HomeAt(dir), err
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return Home{}, errors.New("cannot find the home folder: set HOME or AGENTSYNC_HOME")
	}
	below := func(variable string, fallback ...string) string {
		if dir := os.Getenv(variable); filepath.IsAbs(dir) {
			return filepath.Join(dir, "agentsync")
		}
		return filepath.Join(user, filepath.Join(fallback...), "agentsync")
	}
	home := Home{
		State:  below("XDG_STATE_HOME", ".local", "state"),
		Config: filepath.Join(below("XDG_CONFIG_HOME", ".config"), "config.toml"),
	}
	switch goos {
	case "darwin":
		home = HomeAt(filepath.Join(user, "Library", "Application Support", "agentsync"))
	case "windows":
		// A packaged agent has a copy of AppData to itself, where its hooks would start a second node.
		home = HomeAt(move(below("LOCALAPPDATA", "AppData", "Local"), filepath.Join(user, ".agentsync")))
	}
	home.Programs = filepath.Join(user, ".local", "share", "agentsync")
	return home, nil
}

// move gives a folder its new name, and returns the name that it then has. It
// keeps the old one while a node has files open there.
func move(old, current string) string {
	if exists(current) || os.Rename(old, current) == nil || !exists(old) {
		return current
	}
	return old
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// File names a file or folder within the state folder. It panics unless own.go
// declares the first name, since `uninstall --purge` would leave that behind.
func (h Home) File(name ...string) string {
	if len(name) > 0 && !isDeclared(name[0]) {
		panic("self: " + name[0] + " is not declared in own.go")
	}
	return filepath.Join(h.State, filepath.Join(name...))
}

// Log is the node's log file.
func (h Home) Log() string { return h.File("node.log") }

// Lock is the file that a running node holds locked.
func (h Home) Lock() string { return h.File("node.lock") }

// PID is the file in which the node that holds the lock writes its process id.
func (h Home) PID() string { return h.File("node.pid") }

// maxSocketPath is below the shortest limit, macOS's 104 bytes.
const maxSocketPath = 100

// Socket is where the node listens.
func (h Home) Socket() string { return filepath.Join(h.SocketDir(), "node.sock") }

// SocketDir is the state folder or, when that name is too long for a socket,
// a private folder under the temporary one.
func (h Home) SocketDir() string {
	if len(h.File("node.sock")) <= maxSocketPath {
		return h.State
	}
	temp := "/tmp" // not TMPDIR, which differs between an agent and its hooks
	if runtime.GOOS == "windows" {
		temp = os.TempDir()
	}
	hash := fnv.New64a()
	hash.Write([]byte(h.State))
	return filepath.Join(temp, "agentsync-"+strconv.Itoa(os.Getuid())+"-"+strconv.FormatUint(hash.Sum64(), 36))
}
