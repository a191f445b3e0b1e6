package alerts

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"agentsync/conflicts"
	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

// Who says who is changing a file or a symbol, and who did.
func (s *Service) Who(c *service.Call, args api.WhoArgs) (authors api.Authors, err error) {
	typed, symbol := conflicts.SplitPattern(filepath.ToSlash(args.Target))
	authors.Symbol = symbol
	if authors.Path, err = c.Relative(typed); err != nil {
		return authors, err
	}
	touches := func(symbols []string) bool {
		return symbol == "" || slices.ContainsFunc(symbols, func(name string) bool { return conflicts.Names(symbol, name) })
	}
	s.deps.Checkouts.InspectHere(c, true)
	if authors.Past, err = s.pastAuthors(c, authors.Path, touches); err != nil {
		return authors, err
	}
	authors.Now = presentAuthors(s.World(c.Project.ID), authors, touches)
	for _, all := range [][]api.Author{authors.Past, authors.Now} {
		for i, author := range all {
			if s.deps.Gate.KeepsFrom(c, c.Project.ID, s.deps.Gate.Visits(author.Ref)) {
				all[i].Prompt = ""
			}
		}
	}
	authors.Claims = s.deps.Claims.Holding(c.Project.ID, func(patterns []string) bool {
		if symbol == "" {
			return conflicts.Covers(patterns, authors.Path, nil)
		}
		return conflicts.Clash(patterns, []string{authors.Path + ":" + symbol})
	})
	info, err := os.Stat(c.Place.Abs(authors.Path))
	if err == nil && info.IsDir() || err != nil && len(authors.Past)+len(authors.Now)+len(authors.Claims) == 0 {
		return authors, fmt.Errorf("%s is not a file, and no session has touched one of that name", typed)
	}
	return authors, nil
}

// pastAuthors gives one entry for each round that edited the file.
func (s *Service) pastAuthors(c *service.Call, path string, touches func([]string) bool) ([]api.Author, error) {
	places := model.Map(c.Project.Dirs, func(root string) string { return git.Place{Root: root}.Abs(path) })
	edits, err := s.deps.Stores.Index.EditsOf(c.Ctx, places)
	past := []api.Author{}
	for _, edit := range edits {
		if !touches(edit.Edit.Symbols) {
			continue
		}
		i := slices.IndexFunc(past, func(a api.Author) bool { return a.Ref == edit.Ref && a.Round == edit.Round })
		if i < 0 {
			i = len(past)
			author := api.Author{Ref: edit.Ref, Host: s.env.Host, Time: edit.Time, Symbols: []string{}}
			author.Round, author.Prompt = edit.Round, text.Cut(edit.Prompt, 2000)
			past = append(past, author)
		}
		past[i].Symbols = model.Union(past[i].Symbols, edit.Edit.Symbols...)
	}
	return past, err
}

// presentAuthors are live sessions with work on the file, and anyone whose work on it is uncommitted.
func presentAuthors(world conflicts.World, known api.Authors, touches func([]string) bool) []api.Author {
	now := []api.Author{}
	authorOf := func(checkout conflicts.Checkout, ref string) *api.Author {
		isRef := func(a api.Author) bool { return a.Ref == ref }
		if i := slices.IndexFunc(now, isRef); i >= 0 {
			return &now[i]
		}
		session := world.Sessions[ref]
		author := api.Author{Ref: ref, Host: checkout.Host, Branch: checkout.Branch, Symbols: []string{}}
		author.State, author.Prompt = session.State, session.About()
		if at := slices.IndexFunc(known.Past, isRef); at >= 0 {
			author.Round, author.Prompt = known.Past[at].Round, cmp.Or(known.Past[at].Prompt, author.Prompt)
		}
		now = append(now, author)
		return &now[len(now)-1]
	}
	for _, checkout := range world.Checkouts {
		for _, change := range checkout.Changes {
			if change.Path != known.Path && change.From != known.Path {
				continue
			}
			for step, part := range change.Parts() {
				if !touches(part.Symbols) || step.Commit != "" && !world.Sessions[part.By].Live() {
					continue
				}
				author := authorOf(checkout, part.By)
				author.Symbols = model.Union(author.Symbols, part.Symbols...)
				author.Time = model.Later(author.Time, part.Time)
			}
		}
	}
	return now
}
