// Package handoff shows one session's work to another, or to a person: its rounds,
// its summary, a brief of it, and the takeover that follows a brief.
//
//   - brief_*.go write a brief within a budget of tokens. They do no I/O and ask no model.
//   - summary_*.go make a session's summary from its rounds, or from a model's answer.
//   - summaries*.go keep the summaries of this host's sessions, and ask other hosts for theirs.
package handoff
