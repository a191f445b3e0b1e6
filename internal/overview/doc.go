// Package overview answers the questions that span features: the first screen, the
// status line, and what a client that reads the bus or keeps a page needs.
//
// mirror*.go work out the entries of the bucket agentsync_view.
package overview
