package model

import (
	"reflect"
	"strings"
)

// Kind says what a fact's Data is.
type Kind string

// KindSpec is all that the bus, the view and the relay need to know of a kind of fact.
type KindSpec struct {
	// Type is that of the fact's data. No two kinds share one.
	Type reflect.Type
	// Lane is the stream that carries the kind, and decides how long it is kept.
	Lane Lane
	// Level is the lowest at which the kind leaves the machine, or LevelNever.
	Level Level
	// Key names the fields that, joined by slashes, say what a fact is about.
	// State without any is one value for each writer, under the kind's name.
	Key []string
	// Verbatim names the fields that hold only ids, hashes and fixed words, which
	// a user's pattern such as \d{6} would break. All other strings are redacted.
	// A dot leads into a struct or a list of structs.
	Verbatim []string
	// Sessions names the fields that say whose a fact is: forgetting such a session erases the fact.
	// In events and state, fields called Session or Sessions count without being named.
	Sessions []string
}

// The registry of kinds. A new kind is one entry here.
var (
	KindEdit = register[EditEvent]("edit", KindSpec{
		Lane: LaneEvents, Level: LevelEdits, Verbatim: fields("Session Op"),
	})
	KindStatus = register[StatusEvent]("status", KindSpec{
		Lane: LaneEvents, Level: LevelEdits, Verbatim: fields("Session State"),
	})
	KindCommit = register[CommitEvent]("commit", KindSpec{
		Lane: LaneEvents, Level: LevelEdits, Verbatim: fields("Session Commit"),
	})
	KindLanded = register[LandedEvent]("landed", KindSpec{
		Lane: LaneEvents, Level: LevelEdits, Verbatim: fields("Session"),
	})
	KindCleared = register[ClearedEvent]("cleared", KindSpec{
		Lane: LaneEvents, Level: LevelNever, Verbatim: fields("ID Kind Session Sessions"),
	})
	// KindConflict stays on its node, since each works conflicts out for itself.
	KindConflict = register[ConflictEvent]("conflict", KindSpec{
		Lane: LaneEvents, Level: LevelNever, Verbatim: fields("ID Kind Session Sessions"),
	})

	KindTaskEvent = register[TaskEvent]("task-event", KindSpec{
		Lane: LaneEvents, Level: LevelSummaries, Verbatim: fields("Session Action"),
	})

	KindHost = register[Host]("host", KindSpec{
		Lane: LaneState, Level: LevelEdits, Verbatim: fields("Version Level"),
	})
	KindProject = register[ProjectKeys]("project", KindSpec{
		Lane: LaneState, Level: LevelEdits, Verbatim: fields("Named Remotes Roots"),
	})
	KindSession = register[Session]("session", KindSpec{
		Lane: LaneState, Level: LevelEdits, Key: fields("Ref"), Sessions: fields("Ref"),
		Verbatim: fields("Ref Agent ID ProjectID Checkout State ForkedFrom ReplacedBy"),
	})
	KindSummary = register[Summary]("summary", KindSpec{
		Lane: LaneState, Level: LevelSummaries, Key: fields("Session"), Verbatim: fields("Session Covers"),
	})
	KindRounds = register[RecentRounds]("rounds", KindSpec{
		Lane: LaneState, Level: LevelTranscripts, Key: fields("Session"),
		Verbatim: fields("Session Rounds.Images.MediaType Rounds.Images.Hash Rounds.Edits.Op Rounds.Commands.CallID Rounds.Stop.Kind"),
	})
	KindCheckout = register[Checkout]("checkout", KindSpec{
		Lane: LaneState, Level: LevelEdits, Key: fields("ID"),
		Verbatim: fields(`ID Volume Head History Reads Target.History
			Target.Conflicts.Kind Target.Conflicts.Cause Target.Conflicts.Note Target.Conflicts.Mark Target.Conflicts.By
			Target.Conflicts.Theirs.Excerpts.Before Target.Conflicts.Theirs.Excerpts.After
			Target.BrokenUses.Change.Before Target.BrokenUses.Change.After Target.BrokenUses.Lines`),
	})
	KindChange = register[Change]("change", KindSpec{
		Lane: LaneState, Level: LevelEdits, Key: fields("Checkout Path"),
		Verbatim: fields(`Checkout Op Touched Lost.Of Lost.By Lost.Mark
			Runs.Steps.Commit Runs.Steps.Before Runs.Steps.After Runs.Steps.Hunks.Mark
			Runs.Steps.Hunks.Parts.By Runs.Steps.Hunks.Parts.Uses
			Runs.Steps.Hunks.Parts.Breaks.Keys Runs.Steps.Hunks.Parts.Breaks.Renamed Runs.Steps.Hunks.Parts.Breaks.Follows
			Runs.Steps.Hunks.Parts.Adds.Keys Runs.Steps.Hunks.Parts.Adds.Renamed Runs.Steps.Hunks.Parts.Adds.Follows`),
	})
	// KindSnapshot leaves only where Share.Code is set, at any level.
	KindSnapshot = register[SharedSnapshot]("snapshot", KindSpec{
		Lane: LaneState, Level: LevelEdits, Key: fields("Checkout Part"),
		Verbatim: fields("Checkout Part Version Bundle.Commit Bundle.Head Bundle.Base Bundle.Lineage Bundle.Pack"),
	})
	KindWait = register[Wait]("wait", KindSpec{
		Lane: LaneState, Level: LevelEdits, Key: fields("ID"), Verbatim: fields("ID Session Kind Subject Commit"),
	})
	KindBreakage = register[Breakage]("breakage", KindSpec{
		Lane: LaneState, Level: LevelEdits, Key: fields("ID"), Verbatim: fields("ID Sides.Checkout Sides.Version"),
	})

	KindMessage = register[Message]("message", KindSpec{
		Lane: LaneRecords, Level: LevelEdits, Key: fields("ID"), Verbatim: fields("ID From To ReplyTo"),
	})
	KindReceipt = register[Receipt]("receipt", KindSpec{
		Lane: LaneRecords, Level: LevelEdits, Key: fields("Message State"), Verbatim: fields("Message State"),
	})
	KindClaim = register[Claim]("claim", KindSpec{
		Lane: LaneRecords, Level: LevelEdits, Key: fields("ID"), Verbatim: fields("ID Holder Checkout"),
		Sessions: fields("Holder"),
	})
	KindResolution = register[Resolution]("resolution", KindSpec{
		Lane: LaneRecords, Level: LevelEdits, Key: fields("ID"), Verbatim: fields("ID Conflict Marks By Sessions"),
	})
	KindMute = register[Mute]("mute", KindSpec{
		Lane: LaneRecords, Level: LevelEdits, Key: fields("Target"), Verbatim: fields(""),
	})
	KindTakeover = register[Takeover]("takeover", KindSpec{
		Lane: LaneRecords, Level: LevelEdits, Key: fields("Session"), Verbatim: fields("Session Successor"),
	})
	KindWithdrawal = register[Withdrawal]("withdrawal", KindSpec{
		Lane: LaneRecords, Level: LevelEdits, Verbatim: fields("Epochs"),
	})
	KindForgetting = register[Forgetting]("forgetting", KindSpec{
		Lane: LaneRecords, Level: LevelEdits, Verbatim: fields("Sessions"),
	})

	KindNote = register[Note]("note", KindSpec{
		Lane: LaneNotes, Level: LevelSummaries, Key: fields("ID"), Verbatim: fields("ID Kind By Session Task"),
	})
	KindTask = register[Task]("task", KindSpec{
		Lane: LaneNotes, Level: LevelSummaries, Key: fields("ID"), Verbatim: fields("ID"),
	})
	KindQueue = register[QueueEntry]("queue", KindSpec{
		Lane: LaneNotes, Level: LevelSummaries, Key: fields("Task"), Verbatim: fields("Task After"),
	})
	KindHold = register[Hold]("hold", KindSpec{
		Lane: LaneNotes, Level: LevelSummaries, Key: fields("ID"), Verbatim: fields("ID Task Holder Replaces"),
	})
	KindBinding = register[Binding]("binding", KindSpec{
		Lane: LaneNotes, Level: LevelSummaries, Key: fields("Task Session"), Verbatim: fields("Task Session"),
	})
)

var (
	specs       = map[Kind]KindSpec{}
	kindsByType = map[reflect.Type]Kind{}
)

func register[T any](kind Kind, spec KindSpec) Kind {
	spec.Type = reflect.TypeFor[T]()
	for _, name := range fields("Session Sessions") {
		if _, has := spec.Type.FieldByName(name); has && (spec.Lane == LaneEvents || spec.Lane == LaneState) {
			spec.Sessions = append(spec.Sessions, name)
		}
	}
	specs[kind] = spec
	kindsByType[spec.Type] = kind
	return kind
}

func fields(names string) []string { return strings.Fields(names) }

// Kinds lists every kind, in no order.
func Kinds() []Kind {
	var kinds []Kind
	for kind := range specs {
		kinds = append(kinds, kind)
	}
	return kinds
}

// KindFor returns the kind whose data is a T.
func KindFor[T any]() Kind { return kindsByType[reflect.TypeFor[T]()] }

// Spec returns the kind's entry, which is zero for a kind that this version does not know.
func (k Kind) Spec() KindSpec { return specs[k] }

// Lane returns the kind's lane, or "" for a kind that this version does not know.
func (k Kind) Lane() Lane { return specs[k].Lane }
