// Package privacy decides what may leave the machine, and in which form.
package privacy

import (
	"regexp"
	"time"

	"agentsync/internal/model"
)

// Host is what the gate asks of the node.
type Host interface {
	Origin() string
	// Locate finds one of this host's checkouts by its root, which may be pinned.
	Locate(root string) (checkout Checkout, known bool)
	// Session returns one of this host's sessions, with the checkouts that it has worked in, its own first.
	Session(project, ref string) (session model.Session, roots model.Sources, known bool)
	// Protection returns how a project is shared with the team. Its level is "" if it is not.
	Protection(project string) (name string, share model.Share)
	// OtherSeal names a sealed project, other than the one given, that a checkout could be. It is "" if there is none.
	OtherSeal(root, project string) string
	// AnySeal names a sealed project that this host knows of, other than the one given. It is "" if there is none.
	AnySeal(project string) string
	// HubHasSeal is AnySeal for projects of which this host may have no checkout.
	HubHasSeal(project string) bool
	// Reached returns what a source with model.SearchSource stands for.
	Reached(search string) []string
	// HasUnshared reports whether a share leaves out any of its project's checkouts.
	HasUnshared(share model.Share) bool
	// TeamHasCode reports whether another host gives a checkout's code to the whole team.
	TeamHasCode(project, checkout string) bool
	Excludes(path string) bool
	// Unquoting returns a function that masks the passages of sealed projects, other than the one given, in a text.
	Unquoting(project string, isCode bool) func(string) string
}

// Checkout is what the gate needs to know of one.
type Checkout struct {
	Project    string // "" if nobody has worked in it
	Repository model.Repository
	Arrived    time.Time // before this, its folder held something else or nothing
	IsTools    bool      // it lies where tools keep their own repositories
}

// Gate stands before everything that goes to another host: facts, answers and refills.
type Gate struct {
	Host     Host
	Patterns []*regexp.Regexp // the user's own secrets
}

// Outbound returns the form in which a fact may leave for those who get a share,
// or false if it may not. Either way its key is the one that the hub would know it by.
func (g Gate) Outbound(fact model.Fact, share model.Share) (model.Fact, bool) {
	value, err := fact.Value()
	stored := fact
	fact.Key, fact.In = fact.Kind.RewriteKey(fact.Key, g.Redact), nil
	isCovered := share.Level.Covers(fact.Kind.Spec().Level)
	if err != nil || fact.Gone {
		return fact, false
	} else if fact.Origin != g.Host.Origin() {
		return fact, isCovered // it has passed its own host's gate
	}
	form, leaves := value, false
	if isCovered {
		form, leaves = g.judge(stored, value, share)
	}
	if bare, isRemoval := model.BareRemoval(value); isRemoval && !leaves {
		form, leaves = bare, share.Level.Covers(model.LevelEdits) && g.withholdsRemoval(stored, share) == ""
	}
	if !leaves {
		return fact, false
	}
	err = fact.SetValue(model.RewriteText(form, g.rewriter(fact.Kind, share)))
	return fact, err == nil
}

// Answer is Outbound for a value that another host has asked for.
func Answer[T any](g Gate, value T, sources model.Sources, share model.Share) (T, bool) {
	draft := model.NewDraft(value)
	if !share.Level.Covers(draft.Kind.Spec().Level) {
		return *new(T), false
	}
	form, leaves := g.judge(model.Fact{Kind: draft.Kind, In: sources, Seq: latest}, value, share)
	if !leaves {
		return *new(T), false
	}
	return model.RewriteText(form.(T), g.rewriter(draft.Kind, share)), true
}

// rewriter leaves the paths and hashes of a checkout's facts to Redact alone, since a sealed project may well list them.
func (g Gate) rewriter(kind model.Kind, share model.Share) func(string) string {
	if kind.Spec().Content == model.CheckoutContent {
		return g.Redact
	}
	return g.Masking(share.Project, false)
}

// Masking returns Redact for a project's words or code, which also masks the passages of other projects that are sealed.
func (g Gate) Masking(project string, isCode bool) func(string) string {
	unquote := g.Host.Unquoting(project, isCode)
	return func(s string) string { return g.Redact(unquote(s)) }
}

// Redact masks the secrets in a text.
func (g Gate) Redact(s string) string { return Redact(s, g.Patterns) }
