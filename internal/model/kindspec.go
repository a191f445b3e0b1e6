package model

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Kind says what a fact's Data is.
type Kind string

// KindSpec holds the rules for a kind of fact. An entry must state every rule that missing checks, if only as "none".
// The flags are optional, since each is safe when it is off. Fields of the data are named as in Go,
// and a dot leads into a struct or a list of structs.
type KindSpec struct {
	// Type is that of the fact's data. No two kinds share one.
	Type reflect.Type
	// Writers are the features that may publish the kind, its owner first. The others write it again
	// for a new share or an import, withdraw it with its session, or hand it to a successor.
	Writers []string
	// Lane is the stream that carries the kind, and decides how long it is kept.
	Lane Lane

	// Table says how the view keeps the kind.
	Table Table
	// Key names the fields that, joined by slashes, say what a fact is about.
	// State without any is one value for each writer, under the kind's name.
	Key []string
	// Speaker names the field with the session in whose name a fact is written, or the first of
	// several that is set. The view ignores the fact unless its host may speak for that session.
	Speaker []string
	// EndsWithMembership has the view ignore the facts of a host that has left the team since.
	EndsWithMembership bool

	// Level is the lowest at which the kind leaves the machine, or LevelNever.
	Level Level
	// Content says how strictly the gate judges a fact's sources.
	Content Content
	// Sources returns all that a value comes from, given the sources that its writer knows.
	Sources func(value any, given Sources, t Tracer) Sources
	// Trim takes out of a value what must stay on this host, and reports whether the rest may leave.
	Trim func(value any, out Outlet) (form any, leaves bool)
	// TrimDecides skips the gate's check of the sources, for a kind that goes with its host or its session.
	TrimDecides bool
	// Verbatim names the fields that hold only ids, hashes and fixed words, which
	// a user's pattern such as \d{6} would break. All other strings are redacted.
	Verbatim []string
	// Words names the fields that other sessions are not shown, if their writer has seen a sealed project.
	Words []string
	// Restated has a new share send this host's earlier records too.
	Restated bool

	Erasure *Erasure
	Event   *EventRule
}

// Table says whose facts under one key are versions of the same value.
type Table string

// The sorts of table.
const (
	NoTable   Table = "none"
	PerWriter Table = "per-writer" // each store has its own value: all state
	PerHost   Table = "per-host"   // each host has its own, through all its stores
	AnyMember Table = "any-member" // the latest version counts, whoever wrote it
	WriteOnce Table = "write-once" // the first version counts
)

// Content says what a kind of fact can give away.
type Content string

// The sorts of content.
const (
	// Prose is somebody's own words, which could be about any project that they have worked in or seen.
	Prose Content = "prose"
	// Patterns may be free text, and then stay here if their writer has seen a sealed project.
	Patterns Content = "patterns"
	// CheckoutContent tells what its first source holds, and leaves only for the project of that checkout.
	CheckoutContent Content = "checkout"
	// Metadata is ids, names and counts.
	Metadata Content = "metadata"
)

// Outlet is the gate, as a Trim rule sees it: for one fact, and for those who get one share.
type Outlet interface {
	Fact() Fact
	Share() Share
	// Excludes reports whether any of some paths in the fact's checkouts lies in an excluded folder.
	Excludes(paths ...string) bool
	// Shows reports whether others may know of a session that has worked in the fact's sources.
	Shows(Session) bool
	// IsVisitor reports whether such a session only reaches into the project from elsewhere.
	IsVisitor(Session) bool
	// SourcesAllow reports whether a fact of another kind could leave with the same sources.
	SourcesAllow(Kind) bool
	// Tells reports whether a kind of a session's words may leave.
	Tells(ref string, kind Kind) bool
	// GivesCode reports whether the code in the fact's sources may leave.
	GivesCode() bool
	// MayQuoteOutput reports whether the output of a program that ran on the fact's sources may leave.
	MayQuoteOutput() bool
}

// The ways to say "none".
var (
	none    = []string{}
	stays   = &Erasure{} // it is no session's, or somebody wrote it on purpose
	noEvent = &EventRule{}
)

func asGiven(_ any, given Sources, _ Tracer) Sources { return given }

func whole(value any, _ Outlet) (any, bool) { return value, true }

func fields(names string) []string { return strings.Fields(names) }

func traceBy[T any](rule func(T, Sources, Tracer) Sources) func(any, Sources, Tracer) Sources {
	return func(value any, given Sources, t Tracer) Sources { return rule(value.(T), given, t) }
}

func trimBy[T any](rule func(T, Outlet) (T, bool)) func(any, Outlet) (any, bool) {
	return func(value any, out Outlet) (any, bool) { return rule(value.(T), out) }
}

// missing names a rule that the entry leaves out, or is "".
func (s KindSpec) missing() string {
	hasTable, hasText := s.Table != NoTable, s.Content == Prose || s.Content == Patterns
	switch {
	case len(s.Writers) == 0:
		return "Writers"
	case s.Lane == "":
		return "Lane"
	case s.Table == "":
		return "Table"
	case s.Speaker == nil && hasTable:
		return "Speaker"
	case s.Level == "":
		return "Level"
	case s.Content == "":
		return "Content"
	case s.Sources == nil:
		return "Sources"
	case s.Trim == nil:
		return "Trim"
	case s.Verbatim == nil:
		return "Verbatim"
	case s.Words == nil && hasTable && hasText:
		return "Words"
	case s.Erasure == nil:
		return "Erasure"
	case s.Event == nil:
		return "Event"
	}
	return ""
}

var (
	kinds       []Kind
	specs       = map[Kind]*KindSpec{}
	kindsByType = map[reflect.Type]Kind{}
	unknownKind = &KindSpec{Table: NoTable, Level: LevelNever, Sources: asGiven, Erasure: stays, Event: noEvent}
)

// register panics for an incomplete entry, so that no test passes and no binary starts with one.
func register[T any](kind Kind, writers string, spec KindSpec) Kind {
	spec.Writers = fields(writers)
	if rule := spec.missing(); rule != "" {
		panic(fmt.Sprintf("the entry of the kind %q does not state its %s", kind, rule))
	}
	spec.Type = reflect.TypeFor[T]()
	kinds, specs[kind], kindsByType[spec.Type] = append(kinds, kind), &spec, kind
	return kind
}

// Kinds lists every kind, in the registry's order.
func Kinds() []Kind { return slices.Clone(kinds) }

// KindsWhere lists the kinds whose entry passes a test.
func KindsWhere(test func(*KindSpec) bool) []Kind {
	return Filter(kinds, func(kind Kind) bool { return test(specs[kind]) })
}

// KindFor returns the kind whose data is a T.
func KindFor[T any]() Kind { return kindsByType[reflect.TypeFor[T]()] }

// Spec returns the kind's entry, which must not be changed. A kind that this version does not know never leaves.
func (k Kind) Spec() *KindSpec { return cmp.Or(specs[k], unknownKind) }

// Lane returns the kind's lane, or "" for a kind that this version does not know.
func (k Kind) Lane() Lane { return k.Spec().Lane }

func specOf(value any) *KindSpec { return kindsByType[reflect.TypeOf(value)].Spec() }
