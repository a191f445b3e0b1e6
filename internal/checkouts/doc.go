// Package checkouts follows the work trees of the projects in use, and publishes what
// each has changed. All its git work runs as jobs, so whoever waits for it can give up.
//
// tracker*.go turn one checkout into change records. Git says what changed and
// transcripts say who changed it; outside git, transcripts say both.
package checkouts
