package sessions

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

// searchTimeout is how long a search waits for the full-text index to catch up.
const searchTimeout = 3 * time.Second

// findings are a search's hits, with their sessions described.
type findings struct {
	api.Matches
	sessions []model.Session
}

// Search finds the rounds that have all the words.
func (s *Service) Search(c *service.Call, args api.SearchArgs) (api.Matches, error) {
	found, err := s.search(c, args, false)
	return found.Matches, err
}

// SearchSessions lists the sessions that Search would find, the best first.
func (s *Service) SearchSessions(c *service.Call, args api.SearchArgs) (api.Listing, error) {
	found, err := s.search(c, args, true)
	return api.Listing{Sessions: model.NonNil(found.sessions), Total: found.Total, Problems: found.Problems}, err
}

func (s *Service) search(c *service.Call, args api.SearchArgs, onePerSession bool) (found findings, err error) {
	query, err := s.queryOf(c, args)
	if err != nil {
		return found, err
	}
	if found.Incomplete, err = s.prepareSearch(c); err != nil {
		return found, err
	}
	query.OnePerRef = onePerSession
	hits, total, err := s.deps.Stores.Index.Search(c.Ctx, query)
	if errors.Is(err, index.ErrNoWords) {
		c.Notice("%v", err)
	} else if err != nil {
		return found, err
	}
	found.Hits, found.Total = []api.Hit{}, total
	for _, hit := range hits {
		session := s.Describe(hit.Session)
		found.sessions = append(found.sessions, session)
		found.Hits = append(found.Hits, api.Hit{
			Ref: session.Ref, Round: hit.Round, Snippet: hit.Snippet, Project: session.Project, Updated: session.Updated,
			Time: cmp.Or(hit.Time, session.Updated),
		})
	}
	if len(hits) > 0 {
		s.Show(c, s.RootsBehind(found.sessions...)...)
		s.env.Report(s.rows.remember(c, found.sessions))
	}
	found.Problems, err = s.deps.Stores.Reader.Problems(c.Ctx)
	return found, err
}

func (s *Service) queryOf(c *service.Call, args api.SearchArgs) (index.Query, error) {
	query := index.Query{Text: args.Text, Agent: args.Agent, Since: args.Since, Until: args.Until, Limit: cmp.Or(args.Limit, api.DefaultRows)}
	if strings.TrimSpace(args.Text) == "" {
		return query, api.UsageError("give the words to search for")
	}
	if err := s.checkFilters(c, api.ListArgs{Agent: args.Agent, Limit: args.Limit}, nil, nil); err != nil {
		return query, err
	}
	if !args.All {
		query.Roots = model.NonNil(c.Project.Dirs)
	}
	if args.File == "" {
		return query, nil
	}
	path, err := c.Relative(args.File)
	for _, root := range c.Project.Dirs {
		query.Edited = append(query.Edited, git.Place{Root: root}.Abs(path))
	}
	return query, err
}

// prepareSearch lets the full-text index catch up, and tells the caller what a search will miss.
func (s *Service) prepareSearch(c *service.Call) (incomplete bool, err error) {
	words := s.deps.Stores.Index
	deadline := time.Now().Add(searchTimeout)
	for done := false; !done && time.Now().Before(deadline); {
		if done, err = words.IndexWords(s.env.Ctx); err != nil {
			return false, err
		}
	}
	left, err := words.Unsearched(c.Ctx)
	if err != nil {
		return false, err
	}
	if left > 0 {
		c.Notice("this answer is incomplete: the search index is being built, with %s to go", text.Count(left, "session"))
	}
	usage, err := words.Usage(c.Ctx)
	if usage.Trimmed > 0 {
		c.Notice("the text of %s was dropped to stay within index.max_megabytes, and is not searched", text.Count(usage.Trimmed, "old session"))
	}
	return left > 0, err
}
