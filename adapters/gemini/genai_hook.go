package gemini

// CommandDir is the folder that a shell call names, which may be relative.
func (c Call) CommandDir() string {
	if c.Name != ShellTool {
		return ""
	}
	return c.shell().Cwd
}
