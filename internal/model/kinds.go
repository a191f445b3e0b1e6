package model

// The registry of kinds. A new kind is its type and one entry here: its name, the features that write it, and its rules.
// KindSpec says what the entry must state.

// The kinds that are events, in the order in which `tail` lists them.
var (
	KindEdit = register[EditEvent]("edit", "sessions checkouts", KindSpec{
		Lane: LaneEvents, Table: NoTable, Erasure: withSessions("Session"), Event: shownAs("edit", EditEvent.event),
		Level: LevelEdits, Content: CheckoutContent, Sources: asGiven, Trim: trimBy(EditEvent.trim),
		Verbatim: fields("Session Op"),
	})
	KindStatus = register[StatusEvent]("status", "sessions", KindSpec{
		Lane: LaneEvents, Table: NoTable, Erasure: withSessions("Session"), Event: shownAs("status", StatusEvent.event),
		Level: LevelEdits, Content: Metadata, Sources: asGiven, Trim: trimBy(StatusEvent.trim), TrimDecides: true,
		Verbatim: fields("Session State"),
	})
	// KindConflict stays on its node, since each works conflicts out for itself.
	KindConflict = register[ConflictEvent]("conflict", "alerts", KindSpec{
		Lane: LaneEvents, Table: NoTable, Erasure: withSessions("Session Sessions"),
		Level: LevelNever, Content: Metadata, Sources: asGiven, Trim: whole,
		Verbatim: fields("ID Kind Session Sessions"), Event: shownAs("conflict", ConflictEvent.event),
	})
	KindMessage = register[Message]("message", "mail tasks team", KindSpec{
		Lane: LaneRecords, Table: WriteOnce, Key: fields("ID"), Speaker: none, Erasure: stays,
		Level: LevelEdits, Content: Prose, Sources: traceBy(Message.sources), Trim: trimBy(Message.trim),
		Verbatim: fields("ID From To ReplyTo"), Words: fields("Text"), Event: shownAs("message", Message.event),
	})
	KindCommit = register[CommitEvent]("commit", "checkouts", KindSpec{
		Lane: LaneEvents, Table: NoTable, Erasure: withSessions("Session"), Event: shownAs("commit", CommitEvent.event),
		Level: LevelEdits, Content: Metadata, Sources: asGiven, Trim: whole, Verbatim: fields("Session Commit"),
	})
	KindLanded = register[LandedEvent]("landed", "checkouts", KindSpec{
		Lane: LaneEvents, Table: NoTable, Erasure: withSessions("Session"), Event: shownAs("landed", LandedEvent.event),
		Level: LevelEdits, Content: Metadata, Sources: asGiven, Trim: whole, Verbatim: fields("Session"),
	})
	KindCleared = register[ClearedEvent]("cleared", "alerts", KindSpec{
		Lane: LaneEvents, Table: NoTable, Erasure: withSessions("Session Sessions"),
		Level: LevelNever, Content: Metadata, Sources: asGiven, Trim: whole,
		Verbatim: fields("ID Kind Session Sessions"), Event: shownAs("cleared", ClearedEvent.event),
	})
	KindTaskEvent = register[TaskEvent]("task-event", "tasks", KindSpec{
		Lane: LaneEvents, Table: NoTable, Erasure: withSessions("Session"), Event: shownAs("task", TaskEvent.event),
		Level: LevelSummaries, Content: Prose, Sources: traceBy(TaskEvent.sources), Trim: whole,
		Verbatim: fields("Session Action"),
	})
)

// State.
var (
	KindHost = register[Host]("host", "team", KindSpec{
		Lane: LaneState, Table: PerWriter, Speaker: none, Erasure: stays, Event: noEvent,
		Level: LevelEdits, Content: Metadata, Sources: asGiven, Trim: trimBy(Host.trim), TrimDecides: true,
		Verbatim: fields("Version Level"),
	})
	KindProject = register[ProjectKeys]("project", "team", KindSpec{
		Lane: LaneState, Table: PerWriter, Speaker: none, Erasure: stays, Event: noEvent,
		Level: LevelEdits, Content: Metadata, Sources: asGiven, Trim: whole, TrimDecides: true,
		Verbatim: fields("Named Remotes Roots"),
	})
	KindSession = register[Session]("session", "sessions", KindSpec{
		Lane: LaneState, Table: PerWriter, Key: fields("Ref"), Speaker: fields("Ref"), Erasure: withSessions("Ref"),
		Level: LevelEdits, Content: Metadata, Sources: asGiven, Trim: trimBy(Session.trim), TrimDecides: true,
		Verbatim: fields("Ref Agent ID ProjectID Checkout State ForkedFrom ReplacedBy"),
		Words:    fields("Title Goal Preview Todos.Text"), Event: noEvent,
	})
	KindSummary = register[Summary]("summary", "handoff sessions", KindSpec{
		Lane: LaneState, Table: PerWriter, Key: fields("Session"), Speaker: fields("Session"),
		Level: LevelSummaries, Content: Prose, Sources: traceBy(Summary.sources), Trim: trimBy(Summary.trim),
		TrimDecides: true, Verbatim: fields("Session Covers"), Erasure: withSessions("Session"), Event: noEvent,
		Words: fields("Goal State LatestRequest LatestReply Decisions NextSteps Todos.Text"),
	})
	KindRounds = register[RecentRounds]("rounds", "team sessions", KindSpec{
		Lane: LaneState, Table: PerWriter, Key: fields("Session"), Speaker: fields("Session"),
		Level: LevelTranscripts, Content: Prose, Sources: asGiven, Trim: trimBy(RecentRounds.trim), TrimDecides: true,
		Verbatim: fields(`Session Rounds.Images.MediaType Rounds.Images.Hash Rounds.Edits.Op
			Rounds.Commands.CallID Rounds.Stop.Kind`),
		Words: none, Erasure: withSessions("Session"), Event: noEvent,
	})
	KindCheckout = register[Checkout]("checkout", "checkouts", KindSpec{
		Lane: LaneState, Table: PerWriter, Key: fields("ID"), Speaker: none, Erasure: stays, Event: noEvent,
		Level: LevelEdits, Content: CheckoutContent, Sources: asGiven, Trim: trimBy(Checkout.trim),
		Verbatim: fields(`ID Volume Head History Reads Target.History
			Target.Conflicts.Kind Target.Conflicts.Cause Target.Conflicts.Note Target.Conflicts.Mark Target.Conflicts.By
			Target.Conflicts.Theirs.Excerpts.Before Target.Conflicts.Theirs.Excerpts.After
			Target.BrokenUses.Change.Before Target.BrokenUses.Change.After Target.BrokenUses.Lines`),
	})
	KindChange = register[Change]("change", "checkouts", KindSpec{
		Lane: LaneState, Table: PerWriter, Key: fields("Checkout Path"), Speaker: none, Erasure: stays, Event: noEvent,
		Level: LevelEdits, Content: CheckoutContent, Sources: asGiven, Trim: trimBy(Change.trim),
		Verbatim: fields(`Checkout Op Touched Lost.Of Lost.By Lost.Mark
			Runs.Steps.Commit Runs.Steps.Before Runs.Steps.After Runs.Steps.Hunks.Mark
			Runs.Steps.Hunks.Parts.By Runs.Steps.Hunks.Parts.Uses Runs.Steps.Hunks.Parts.Breaks.Keys
			Runs.Steps.Hunks.Parts.Breaks.Renamed Runs.Steps.Hunks.Parts.Breaks.Follows
			Runs.Steps.Hunks.Parts.Adds.Keys Runs.Steps.Hunks.Parts.Adds.Renamed Runs.Steps.Hunks.Parts.Adds.Follows`),
	})
	// KindSnapshot leaves only where Share.Code is set, at any level.
	KindSnapshot = register[SharedSnapshot]("snapshot", "landing", KindSpec{
		Lane: LaneState, Table: PerWriter, Key: fields("Checkout Part"), Speaker: none, Erasure: stays, Event: noEvent,
		Level: LevelEdits, Content: CheckoutContent,
		Sources: traceBy(SharedSnapshot.sources), Trim: trimBy(SharedSnapshot.trim),
		Verbatim: fields("Checkout Part Version Bundle.Commit Bundle.Head Bundle.Base Bundle.Lineage Bundle.Pack"),
	})
	KindWait = register[Wait]("wait", "tasks", KindSpec{
		Lane: LaneState, Table: PerWriter, Key: fields("ID"), Speaker: fields("Session"), EndsWithMembership: true,
		Level: LevelEdits, Content: Patterns, Sources: traceBy(Wait.sources), Trim: whole, Words: none,
		Verbatim: fields("ID Session Kind Subject Commit"), Erasure: withSessions("Session"), Event: noEvent,
	})
	KindBreakage = register[Breakage]("breakage", "landing", KindSpec{
		Lane: LaneState, Table: PerWriter, Key: fields("ID"), Speaker: none, Erasure: stays, Event: noEvent,
		Level: LevelEdits, Content: Metadata, Sources: asGiven, Trim: trimBy(Breakage.trim),
		Verbatim: fields("ID Sides.Checkout Sides.Version"),
	})
)

// Records.
var (
	KindReceipt = register[Receipt]("receipt", "mail tasks team", KindSpec{
		Lane: LaneRecords, Table: AnyMember, Key: fields("Message State"), Speaker: none, Erasure: stays,
		Level: LevelEdits, Content: Metadata, Sources: asGiven, Trim: whole,
		Verbatim: fields("Message State"), Event: noEvent,
	})
	KindClaim = register[Claim]("claim", "tasks", KindSpec{
		Lane: LaneRecords, Table: PerHost, Key: fields("ID"), Speaker: fields("Holder"), EndsWithMembership: true,
		Level: LevelEdits, Content: Patterns, Sources: traceBy(Claim.sources), Trim: whole, Words: fields("Patterns"),
		Verbatim: fields("ID Holder Checkout"), Erasure: withSessions("Holder"), Event: noEvent,
	})
	KindTakeover = register[Takeover]("takeover", "handoff sessions team", KindSpec{
		Lane: LaneRecords, Table: PerHost, Key: fields("Session"), Speaker: fields("Successor Session"), Erasure: stays,
		Level: LevelEdits, Content: Metadata, Sources: traceBy(Takeover.sources), Trim: whole, Restated: true,
		Verbatim: fields("Session Successor"), Event: noEvent,
	})
	KindResolution = register[Resolution]("resolution", "alerts team", KindSpec{
		Lane: LaneRecords, Table: AnyMember, Key: fields("ID"), Speaker: none, Erasure: stays, Event: noEvent,
		Level: LevelEdits, Content: Metadata, Sources: traceBy(Resolution.sources), Trim: trimBy(Resolution.trim),
		Verbatim: fields("ID Conflict Marks By Sessions"), Restated: true,
	})
	KindMute = register[Mute]("mute", "alerts team", KindSpec{
		Lane: LaneRecords, Table: AnyMember, Key: fields("Target"), Speaker: none, Erasure: stays, Event: noEvent,
		Level: LevelEdits, Content: Metadata, Sources: traceBy(Mute.sources), Trim: whole,
		Verbatim: none, Restated: true,
	})
	KindWithdrawal = register[Withdrawal]("withdrawal", "bus", KindSpec{
		Lane: LaneRecords, Table: NoTable, Erasure: stays, Event: noEvent,
		Level: LevelEdits, Content: Metadata, Sources: asGiven, Trim: whole, Verbatim: fields("Epochs"),
	})
	KindForgetting = register[Forgetting]("forgetting", "bus", KindSpec{
		Lane: LaneRecords, Table: NoTable, Erasure: stays, Event: noEvent,
		Level: LevelEdits, Content: Metadata, Sources: asGiven, Trim: whole, Verbatim: fields("Sessions"),
	})
)

// Notes and tasks. They are restated in this order, so a task comes before all that names it.
var (
	KindTask = register[Task]("task", "tasks sessions handoff team", KindSpec{
		Lane: LaneNotes, Table: AnyMember, Key: fields("ID"), Speaker: none, Erasure: stays, Event: noEvent,
		Level: LevelSummaries, Content: Prose, Sources: asGiven, Trim: whole, Restated: true,
		Verbatim: fields("ID"), Words: fields("Name"),
	})
	KindBinding = register[Binding]("binding", "tasks sessions handoff team", KindSpec{
		Lane: LaneNotes, Table: AnyMember, Key: fields("Task Session"), Speaker: none, Erasure: stays, Event: noEvent,
		Level: LevelSummaries, Content: Metadata, Sources: traceBy(Binding.sources), Trim: whole, Restated: true,
		Verbatim: fields("Task Session"),
	})
	KindNote = register[Note]("note", "tasks team", KindSpec{
		Lane: LaneNotes, Table: AnyMember, Key: fields("ID"), Speaker: none, Erasure: onRemoval(Note.blank),
		Level: LevelSummaries, Content: Prose, Sources: traceBy(Note.sources), Trim: whole, Restated: true,
		Verbatim: fields("ID Kind By Session Task"), Words: fields("Text"), Event: noEvent,
	})
	KindQueue = register[QueueEntry]("queue", "tasks team", KindSpec{
		Lane: LaneNotes, Table: AnyMember, Key: fields("Task"), Speaker: none, Erasure: onRemoval(QueueEntry.blank),
		Level: LevelSummaries, Content: Prose, Sources: traceBy(QueueEntry.sources), Trim: whole, Restated: true,
		Verbatim: fields("Task After"), Words: fields("Goal"), Event: noEvent,
	})
	KindHold = register[Hold]("hold", "tasks team", KindSpec{
		Lane: LaneNotes, Table: PerHost, Key: fields("ID"), Speaker: fields("Holder"), Erasure: stays, Event: noEvent,
		Level: LevelSummaries, Content: Metadata, Sources: traceBy(Hold.sources), Trim: whole, Restated: true,
		Verbatim: fields("ID Task Holder Replaces"),
	})
)
