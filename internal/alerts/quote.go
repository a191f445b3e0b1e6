package alerts

import (
	"bytes"
	"context"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
	"agentsync/internal/team/privacy"
	"agentsync/internal/text"
	"agentsync/kv"
)

// Quote returns the text of a side's colliding hunks. That may take git, so a
// caller whose context ends first gets none.
func (s *Service) Quote(ctx context.Context, project string, side model.Side) Quotation {
	quotation, _ := jobs.Do(ctx, s.env.Jobs, func() Quotation { return s.quote(ctx, project, side) })
	quotation.Unshared = s.whyUnshared(project, side) // its commits may have been fetched all the same
	return quotation
}

// whyUnshared says why the code of a side on another host cannot be had, or is "".
func (s *Service) whyUnshared(project string, side model.Side) string {
	for _, checkout := range kv.Checkouts.Where(s.env.View, project, func(c model.Checkout) bool { return c.ID == side.Checkout }) {
		for _, host := range kv.Hosts.All(s.env.View, project) {
			sharesCode := host.Value.Code || host.Value.Level == model.LevelTranscripts
			if !checkout.Own && host.Fact.Writer() == checkout.Fact.Writer() && !sharesCode {
				return host.Fact.Host + " shares no code"
			}
		}
	}
	return ""
}

func (s *Service) quote(ctx context.Context, project string, side model.Side) (quotation Quotation) {
	patterns := s.env.Config.Privacy.Patterns()
	// The lines go to another agent, and so perhaps to another vendor.
	linesOf := func(content string, r model.Range) []string {
		lines := text.SplitLines(content)
		start := min(max(r.Start-1, 0), len(lines))
		return text.SplitLines(privacy.Redact(strings.Join(lines[start:min(start+max(r.Count, 0), len(lines))], ""), patterns))
	}
	for _, excerpt := range side.Excerpts {
		after, found := s.textOf(ctx, project, side, excerpt.After)
		if !found {
			continue
		}
		before, _ := s.blob(project, excerpt.Before) // the new lines are worth having alone
		quotation.Hunks = append(quotation.Hunks, Hunk{Removed: linesOf(before, excerpt.Old), Added: linesOf(after, excerpt.New)})
	}
	return quotation
}

// textOf finds one version of a side's file: on disk, among git's objects, or in its host's snapshot.
func (s *Service) textOf(ctx context.Context, project string, side model.Side, blob string) (string, bool) {
	if blob == "" {
		return "", true
	}
	if side.Proposed != "" && text.Hash(side.Proposed) == blob {
		return side.Proposed, true
	}
	for _, here := range s.deps.Checkouts.Of(project) {
		if here.ID != side.Checkout {
			continue
		}
		if content, _ := git.ReadInside(here.Place.Root, side.Path, git.MaxText); isBlob(content, blob) {
			return string(content), true
		}
	}
	if content, found := s.blob(project, blob); found {
		return content, true
	}
	content, err := s.deps.Landing.SharedFile(ctx, project, side.Checkout, side.Path)
	return content, err == nil && isBlob([]byte(content), blob)
}

// isBlob allows for the line ends that git would convert on adding the file.
func isBlob(content []byte, blob string) bool {
	return git.BlobID(content, blob) == blob ||
		git.BlobID(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), blob) == blob
}

func (s *Service) blob(project, id string) (string, bool) {
	p := s.project(project)
	p.mu.Lock()
	objects := p.objects
	p.mu.Unlock()
	return objects.Text(id)
}
