// Package alerts works out each followed project's conflicts with the rules of package
// conflicts, and words them for a model (wording*.go).
//
// The conflicts are kept as a snapshot that is swapped in whole. The rules may ask git, so they
// run as jobs: a reader chooses between the latest snapshot and waiting for the next. A hook
// needs only its own session's conflicts, which cost far less than all.
package alerts
