// Package kv folds facts into typed tables: the latest state of each writer, and the
// current value of each record. The fold is the same in any order of arrival, except for
// which host may speak for a session: see model.Keeper.
//
// It also holds the node's KV buckets: agentsync_view (topic_*.go), which has the folded state
// as JSON, and agentsync_memo (memo*.go), which has what a node remembers for itself alone.
package kv
