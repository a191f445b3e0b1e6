package checkouts

import (
	"agentsync/internal/git"
	"agentsync/internal/safewrite"
	"agentsync/internal/self"
	"agentsync/internal/text"
)

// The names of the files that record takes, in a project's folder of snapshots.
const (
	SnapshotsFolder = "snapshots"
	TakePrefix      = "take-"
	CreditsSuffix   = ".credits.json"
)

// TakesFile lists a checkout's latest takes, oldest first. Package landing writes it.
func TakesFile(home self.Home, project string, place git.Place) string {
	return home.File(SnapshotsFolder, project, TakePrefix+text.Hash(place.Root)+CreditsSuffix)
}

// Credited is the part of each take in that file that the ledger needs.
type Credited struct {
	Credits []Taken `json:"credits"`
}

// readTaken returns the lines that takes have written into a checkout, which no transcript tells of.
func readTaken(file string) (all []Taken) {
	var takes []Credited
	_ = safewrite.ReadJSON(file, &takes) // without it, taken lines count as the taker's
	for _, take := range takes {
		all = append(all, take.Credits...)
	}
	return all
}
