// Package git is the one way to run git and to read repositories. Every call has a
// deadline, and a failure is an error, never an empty answer.
//
// A Place takes none of its repository's locks, and only Fetch and Download write to it.
// Of a repository's programs only clean filters run, and not that of Git LFS.
package git
