package adapters

// Wirer declares the settings that connect an agent to agentsync. It only
// describes them; internal/install makes, checks and undoes the changes.
type Wirer interface {
	Wiring(Target) Wiring
}

// ServerName is the MCP server's name in every agent's settings.
const ServerName = "agentsync"

// Target is what the settings are to point at.
type Target struct {
	// Binary is an absolute path, or for a project a name to be found on PATH.
	Binary string
	GOOS   string
	// Vars must reach the binary, whatever environment the agent gives it.
	// It is never nil, and is the adapter's to change.
	Vars map[string]string
	// Project, when set, is the root of a repository, and asks for settings
	// inside it that a team can commit, instead of the user's own.
	Project string
	// Approve asks that ApprovedTools run without a question each time.
	Approve bool
	// Rules is the Markdown text that tells a model how to use agentsync.
	Rules string
	// Documents is the user's folder of documents, where the system has moved it.
	Documents string
	// Script, when set, is a plugin's shell script, which hooks run instead of Binary.
	Script string
}

// Pluggable is for agents that can also be wired by a plugin from this repository's marketplace.
type Pluggable interface {
	Plugin() Plugin
}

// PluginID is the plugin's name, and its marketplace's.
const PluginID = ServerName + "@" + ServerName

// Plugin says how an agent takes a plugin.
type Plugin struct {
	// Folder holds the agent's manifest, within the plugin.
	Folder string
	// Marketplace is the file that lists the repository's plugins; empty for an agent that reads another's.
	Marketplace string
	// Root is what the agent replaces by the plugin's path.
	Root string
	// RootInHooksOnly means that a server finds the plugin only by starting in it.
	RootInHooksOnly bool
	// Enabled says that this user has it.
	Enabled bool
}

// Wiring is all that one agent needs.
type Wiring struct {
	// Traces are files or folders, any of which shows that the agent is in use.
	Traces []string
	// Program is the agent's command, which shows the same if it is on PATH.
	Program  string
	Settings []Setting
	// Remaining lists, as sentences, what only the user can do.
	Remaining []string
	// Unapproved names the tools that the agent asks for until Target.Approve, if install can approve them.
	Unapproved string
	// Alerts says when alerts and messages arrive: "at the next prompt".
	Alerts string
	// Wakes is true if a message can start a turn in an idle session.
	Wakes bool
	// HooksOff names a setting of the user's that keeps all hooks from running, if there is one.
	HooksOff string
}

// AllTools is the Wiring.Unapproved of an agent that asks for every MCP tool.
const AllTools = "every agentsync tool"

// Setting is one thing that a file must hold.
type Setting struct {
	Purpose Purpose
	File    string
	Form    Form
	// Key leads from the top of a JSON or TOML file to the value.
	Key []string
	// Value is a string for FormBlock, FormFile and FormScript. For the other
	// forms it is anything that encoding/json can write.
	Value any
	// Defaults are more members for a FormMember or FormTable. Each is set only where the user has no value for it.
	Defaults map[string]any `json:",omitempty"`
}

// Purpose says what a Setting is for.
type Purpose string

// The purposes of a setting.
const (
	PurposeServer     Purpose = "MCP server"
	PurposeHooks      Purpose = "hooks"
	PurposePlugin     Purpose = "plugin"
	PurposeRules      Purpose = "rules"
	PurposeApproval   Purpose = "tool approval"
	PurposeQuestion   Purpose = "tools that ask first"
	PurposeStatusLine Purpose = "status line"
)

// Form says how a Setting is put into its file.
type Form int

// The forms of a setting. JSON may have comments and trailing commas.
const (
	// FormMember is a JSON member that is ours by its Key. Members that the
	// user adds inside it are kept.
	FormMember Form = iota
	// FormElement is one element of the JSON array at Key. It is known again
	// by being equal, or by holding a command made by Target.Command.
	FormElement
	// FormDefault is a JSON member that is set only if the user has none.
	FormDefault
	// FormTable is a TOML table that is ours by its Key.
	FormTable
	// FormBlock is a marked block in a Markdown file.
	FormBlock
	// FormFile is a whole file, whose text must mention "agentsync". A file of
	// that name which does not is the user's, and is left alone.
	FormFile
	// FormScript is an executable file with one line made by Target.Command.
	// Lines that the user adds to it are kept.
	FormScript
)
