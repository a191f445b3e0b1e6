package api

// Brief is a handoff, ready for a model to read.
type Brief struct {
	Text    string     `json:"text"`
	Tokens  int        `json:"tokens"`
	Budget  Budget     `json:"budget"` // 0 for no limit
	Omitted []Omission `json:"omitted"`
}

// Omission is a section that was shortened or left out.
type Omission struct {
	Section string `json:"section"`
	Command string `json:"command"` // shows it whole
	Loss    string `json:"loss"`
}
