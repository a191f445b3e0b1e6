// Package index reads the agents' stores, and keeps their transcripts in SQLite. It is a
// cache: one that is damaged, or of an unknown version, is rebuilt.
//
//   - stores*.go are the node's service: which stores there are, and how fresh a caller needs them.
//   - ingest*.go notice what has changed in a store, and have its adapter read that.
//   - trace*.go reduce an edit to what identifies it later: its symbols and lines.
//   - retention.go knows which sessions were excluded or forgotten.
//   - steering.go finds a person's standing rules and corrections, by key phrases in English and Chinese.
//   - The other files write and query the database.
package index
