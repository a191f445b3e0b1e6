package api

// SpendApproval reports whether the person, at an agent's prompt, let it run a command that shares.
var SpendApproval = Op[ApprovalArgs, bool]{"spend-approval"}

// ApprovalArgs are the code that came with a tool call, and the command that the call runs.
type ApprovalArgs struct {
	Code    string `json:"code"`
	Command string `json:"command"`
}

// PersonDecides ends each refusal of a command that shares.
const PersonDecides = "That is the user's decision, and trying again will not help: " +
	"ask the user to run it in their own terminal. `agentsync share --dry-run` shows what would leave."
