package tasks

import (
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/team"
)

// SourcesOf returns what the writers of some patterns have seen, unless each only names one of the checkout's
// own files or folders. Any other pattern is free text.
func SourcesOf(gate *team.Gate, c *service.Call, holder string, patterns ...string) (visits model.Sources) {
	isFreeText := func(pattern string) bool {
		path := c.Place.Abs(strings.TrimRight(pattern, "*/"))
		return !git.Exists(path) || c.Place.InGit() && git.Locate(path).Root != c.Place.Root
	}
	if !slices.ContainsFunc(patterns, isFreeText) {
		return nil
	}
	written := gate.Written(c, model.Draft{})[0].In
	for _, source := range slices.Concat(written, gate.Homes(holder), gate.Visits(holder)) {
		visits = model.Union(visits, model.VisitSource+strings.TrimPrefix(source, model.VisitSource))
	}
	return visits
}
