package sharing_test

import (
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/team/sharing"
	"agentsync/internal/testkit/servicetest"
)

// What a host gets that has proved more is in package team's TestWhoIsAnswered, since that takes a real roster.
func TestHowMuchOfAProjectIsShared(t *testing.T) {
	t.Parallel()
	const edits, summaries, transcripts = model.LevelEdits, model.LevelSummaries, model.LevelTranscripts
	for _, row := range []struct {
		name          string
		share         model.Share
		ceiling       model.Level
		hasRosterFile bool
		most, toAny   string // what some host gets, and what any member of the hub does who asks
	}{
		{name: "as much as the person said", share: model.Share{Level: summaries},
			most: "summaries", toAny: "summaries"},
		{name: "with code at any level", share: model.Share{Level: edits, Code: true},
			most: "edits code", toAny: "edits code"},
		{name: "more with own hosts alone", share: model.Share{Level: edits, OwnLevel: transcripts},
			most: "transcripts", toAny: "edits"},
		{name: "no more than the hub's ceiling, with own hosts too", ceiling: summaries,
			share: model.Share{Level: edits, OwnLevel: transcripts}, most: "summaries", toAny: "edits"},
		{name: "and below transcripts no code", ceiling: summaries,
			share: model.Share{Level: transcripts, Code: true}, most: "summaries", toAny: "summaries"},
		{name: "a sealed one with its members alone", share: model.Share{Level: edits, Sealed: true}, most: "edits"},
		{name: "likewise one that has just turned out to be sealed", hasRosterFile: true,
			share: model.Share{Level: edits}, most: "edits"},
		{name: "nothing once it is unshared, though the hub has yet to hear",
			share: model.Share{Level: transcripts, Withdrawn: true}},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			ann := servicetest.New(t, "ann")
			if row.share.Project = ann.Project; row.hasRosterFile {
				writeRoster(t, ann.Dir, "")
			}
			ann.Sharing.Set(sharing.Settings{Shares: []model.Share{row.share}}, relay{ceiling: row.ceiling})
			terms := func(shares []model.Share) string {
				share, _ := model.ShareIn(shares, ann.Project)
				if share.Code {
					return string(share.Level) + " code"
				}
				return string(share.Level)
			}
			servicetest.Want(t, terms(ann.Sharing.Shares()), row.most)
			servicetest.Want(t, terms(ann.Sharing.SharesFor(t.Context())), row.toAny)
			servicetest.Want(t, ann.Sharing.IsShared(ann.Project), row.most != "")
		})
	}
}
