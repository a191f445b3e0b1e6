package adapters

import "path/filepath"

// Env is the part of a user's environment that says where stores are.
type Env struct {
	Home string
	GOOS string
	Vars map[string]string
	// Location, when set, is the agent's own folder as config.toml gives it,
	// and replaces every default.
	Location string
}

// Dir returns the variable's value, or else the path below the home folder.
func (e Env) Dir(variable string, belowHome ...string) string {
	if dir := e.Vars[variable]; dir != "" {
		return filepath.Clean(dir)
	}
	return filepath.Join(append([]string{e.Home}, belowHome...)...)
}

// AppDir returns the folder in which a desktop application keeps its data.
func (e Env) AppDir(name string) string {
	switch e.GOOS {
	case "darwin":
		return filepath.Join(e.Home, "Library", "Application Support", name)
	case "windows":
		return filepath.Join(e.Dir("APPDATA", "AppData", "Roaming"), name)
	default:
		return filepath.Join(e.Dir("XDG_CONFIG_HOME", ".config"), name)
	}
}
