// Package hooks answers agents' hooks. A hook has a deadline, so it waits for the
// stores and for git only so long, and then answers from what is known.
//
// githazard*.go find the git commands in a line that act on uncommitted or stashed
// work, and so perhaps on other sessions'.
package hooks
