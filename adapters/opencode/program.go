package opencode

// Launch joins flag and value, so that a prompt may start with a dash.
func (*adapter) Launch(prompt string) []string { return []string{name, "--prompt=" + prompt} }

func (*adapter) Resume(session string) []string { return []string{name, "--session", session} }

// Summarise returns nil on Windows. Only variables turn off the store and the
// tools, and there is no env command there to set them.
func (a *adapter) Summarise(instructions string) []string {
	if a.env.GOOS == "windows" {
		return nil
	}
	return []string{
		"env", "OPENCODE_DB=:memory:", `OPENCODE_PERMISSION={"*":"deny"}`, `OPENCODE_CONFIG_CONTENT={"mcp":{"agentsync":{"enabled":false}}}`,
		name, "run", "--pure", "--title", "summary", instructions,
	}
}
