package model

import (
	"slices"

	"agentsync/internal/text"
)

// Project is a repository, wherever it is checked out.
type Project struct {
	ID   string      `json:"id"`
	Name string      `json:"name"`
	Keys ProjectKeys `json:"keys"`
	Dirs []string    `json:"dirs"` // the roots of its checkouts on this machine
}

// IsCalled reports whether some host may know the project by an id, which follows from whichever key it saw first.
func (p Project) IsCalled(id string) bool {
	return id == p.ID || id == p.Keys.Named || slices.Contains(p.Keys.Remotes, id) ||
		slices.ContainsFunc(p.Keys.Roots, func(root string) bool { return text.Hash(root) == id })
}

// ProjectKeys are hashes by which two checkouts are known to be one project.
type ProjectKeys struct {
	Named   string   `json:"named,omitempty"` // from git config agentsync.project
	Remotes []string `json:"remotes,omitempty"`
	Roots   []string `json:"roots,omitempty"` // root commits
}

// Matches reports whether two checkouts belong to one project: by the name
// that either was given, by a remote, or by a root commit if one has no remote.
func (k ProjectKeys) Matches(other ProjectKeys) bool {
	switch {
	case k.Named != "" || other.Named != "":
		return k.Named == other.Named
	case len(k.Remotes) > 0 && len(other.Remotes) > 0:
		return Intersects(k.Remotes, other.Remotes)
	}
	return Intersects(k.Roots, other.Roots)
}

// Resembles reports whether two checkouts could be one project, as a fork is, or a repository that has moved.
func (k ProjectKeys) Resembles(other ProjectKeys) bool {
	return k.Named != "" && k.Named == other.Named || Intersects(k.Remotes, other.Remotes) || Intersects(k.Roots, other.Roots)
}

// With adds another checkout's keys, and takes its name.
func (k ProjectKeys) With(other ProjectKeys) ProjectKeys {
	return ProjectKeys{
		Named:   other.Named,
		Remotes: Union(slices.Clone(k.Remotes), other.Remotes...),
		Roots:   Union(slices.Clone(k.Roots), other.Roots...),
	}
}
