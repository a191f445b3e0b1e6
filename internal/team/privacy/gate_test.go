package privacy

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"agentsync/internal/model"
)

// machine has a checkout at /PROJECT/REPOSITORY for any names. Each project's repository "shared" has consent,
// "clone" has the same origin, and "folder" is a plain one. A session's ref lists its roots.
type machine struct{}

var shares = map[string]model.Share{
	"shop": {Level: model.LevelTranscripts, Code: true}, "site": {Level: model.LevelSummaries},
	"terse": {Level: model.LevelEdits}, "vault": {Level: model.LevelTranscripts, Sealed: true},
}

func (machine) HasUnshared(model.Share) bool               { return false }
func (machine) Origin() string                             { return "" }
func (machine) Excludes(path string) bool                  { return strings.Contains(path, "acme") }
func (machine) AnySeal(string) string                      { return "" }
func (machine) Unquoting(string, bool) func(string) string { return strings.Clone }
func (machine) Reached(string) []string                    { return nil }
func (machine) HubHasSeal(string) bool                     { return false }
func (machine) TeamHasCode(_, checkout string) bool        { return checkout == "open" }

func (machine) Locate(root string) (Checkout, bool) {
	project, name, _ := strings.Cut(root[1:], "/")
	repository := model.Repository{Dir: root, Made: "git", Origins: []string{project + strings.Replace(name, "clone", "shared", 1)}}
	if name == "folder" {
		repository = model.Repository{Dir: root}
	}
	if name == "stranger" {
		return Checkout{Repository: repository, IsTools: project == "tool"}, true
	}
	return Checkout{Project: project, Repository: repository}, name != "unknown"
}

func (machine) Session(_, ref string) (model.Session, model.Sources, bool) {
	roots := strings.Split(strings.TrimPrefix(ref, "claude:"), ",")
	return model.Session{Ref: ref, ProjectID: strings.Split(roots[0], "/")[1], State: model.StateIdle}, roots, true
}

func (m machine) OtherSeal(root, except string) string {
	if checkout, _ := m.Locate(root); checkout.Project != except && shares[checkout.Project].Sealed {
		return checkout.Project
	}
	return ""
}

func (m machine) Protection(project string) (string, model.Share) {
	share, shared := shares[project]
	if share.Project = project; shared {
		checkout, _ := m.Locate("/" + project + "/shared")
		share.Consents = []model.Consent{{Repository: checkout.Repository, Terms: model.Terms{Level: share.Level, Code: share.Code}, After: 5}}
	}
	return project, share
}

// outbound passes a value through the gate for the project shop.
func outbound(value any, sources string, patterns ...*regexp.Regexp) (model.Fact, bool) {
	draft := model.NewDraft(value)
	fact := model.Fact{Kind: draft.Kind, Key: draft.Key, Seq: 6, In: strings.Fields(sources)}
	_ = fact.SetValue(value)
	_, share := machine{}.Protection("shop")
	return Gate{Host: machine{}, Patterns: patterns}.Outbound(fact, share)
}

func TestAFactTakesTheStrictestProtectionOfItsSources(t *testing.T) {
	message := model.Message{ID: "1", From: "claude:1", To: "codex:2", Text: "words"}
	note := model.Note{ID: "1", By: "claude:1", Kind: model.NoteDecision, Text: "words"}
	edit := model.EditEvent{Session: "claude:1", Path: "a.go", Op: model.OpCreate}
	for sources, want := range map[string][3]bool{
		"/shop/shared":                       {true, true, true},
		"/shop/clone project:shop":           {true, true, true},
		"/shop/fork":                         {},
		"/shop/shared /shop/fork":            {},
		"/private/shared":                    {},
		"/site/shared":                       {true, true, false},
		"/shop/unknown":                      {},
		"/shop/shared /home/folder":          {true, true, true},
		"/shop/shared /site/shared":          {true, true, true},
		"/shop/shared /site/fork":            {false, false, true},
		"/shop/shared /terse/shared":         {true, false, true},
		"/shop/shared /vault/shared":         {false, false, true},
		"/shop/shared visit:/vault/shared":   {false, false, true},
		"/shop/shared visit:/private/shared": {true, true, true},
		"/shop/shared project:vault":         {false, false, true},
		"/shop/shared /private/shared":       {false, false, true},
		"/shop/shared project:private":       {false, false, true},
	} {
		for i, value := range []any{message, note, edit} {
			if fact, leaves := outbound(value, sources); leaves != want[i] || fact.In != nil {
				t.Errorf("a %T from %s leaves: %v, with the sources %v", value, sources, leaves, fact.In)
			}
		}
	}
}

func TestASessionsWordsNeedEveryCheckoutThatItWorkedIn(t *testing.T) {
	for roots, want := range map[string]string{
		"/shop/shared":                 "known title preview summary rounds",
		"/shop/shared /site/shared":    "known title summary",
		"/shop/shared /vault/shared":   "known",
		"/shop/shared /shop/fork":      "known",
		"/shop/fork /shop/shared":      "known",
		"/private/shared /shop/shared": "known",
		"/shop/fork":                   "",

		"/shop/shared visit:/vault/shared":     "known",
		"/shop/shared visit:/site/shared":      "known title summary",
		"/shop/shared visit:/private/stranger": "known title summary",
		"/shop/shared visit:/tool/stranger":    "known title preview summary rounds",
	} {
		ref := "claude:" + strings.ReplaceAll(roots, " ", ",")
		session, _, _ := machine{}.Session("", ref)
		session.Agent, session.ID, session.Title, session.Preview, session.Cwd = "claude", ref[7:], "title", "preview", "/private"
		var got []string
		if session, leaves := (Gate{Host: machine{}}).judge(model.Fact{Kind: model.KindSession, In: strings.Fields(roots)}, session, shop()); leaves {
			session := session.(model.Session)
			got = strings.Fields("known " + session.Title + " " + session.Preview)
			if (session.Cwd != "") != strings.HasPrefix(roots, "/shop/shared") {
				t.Errorf("from %s, the folder is %q", roots, session.Cwd)
			}
		}
		if _, leaves := Answer(Gate{Host: machine{}}, model.Summary{Session: ref}, nil, shop()); leaves {
			got = append(got, "summary")
		}
		if _, leaves := Answer(Gate{Host: machine{}}, model.RecentRounds{Session: ref}, nil, shop()); leaves {
			got = append(got, "rounds")
		}
		if strings.Join(got, " ") != want {
			t.Errorf("of a session in %s these leave: %v", roots, got)
		}
	}
}

func shop() model.Share {
	_, share := machine{}.Protection("shop")
	return share
}

func TestWhatCameBeforeConsentOrFromAnExcludedFolderStays(t *testing.T) {
	if reason := (Gate{Host: machine{}}).withholds(model.Fact{Kind: model.KindEdit, Seq: 5, In: []string{"/shop/shared"}}, shop()); reason == "" {
		t.Error("an event from before consent leaves")
	}
	for _, change := range []model.Change{{Path: "acme/a"}, {Path: "b", From: "acme/a"}} {
		change.Checkout = "1111"
		if _, leaves := outbound(change, "/shop/shared"); leaves {
			t.Errorf("%+v leaves", change)
		}
	}
}

func TestNoKindLeavesFromARepositoryThatIsNotShared(t *testing.T) {
	gate := Gate{Host: machine{}}
	for _, kind := range model.Kinds() {
		spec := kind.Spec()
		value := reflect.New(spec.Type).Elem()
		if field := value.FieldByName("Session"); field.IsValid() {
			field.SetString("claude:/shop/fork")
		}
		fact := model.Fact{Kind: kind, Seq: 6, In: model.Sources{"/shop/fork"}}
		spec.Trim(value.Interface(), outlet{gate, fact, shop()}) // it panics if the entry has the rule of another type
		isAboutHost := kind == model.KindHost || kind == model.KindProject
		if _, leaves := gate.judge(fact, value.Interface(), shop()); leaves != isAboutHost {
			t.Errorf("a fact of kind %s leaves: %v", kind, leaves)
		}
	}
}

func TestACheckQuotesOnlyCodeThatTheTeamMayHave(t *testing.T) {
	for sources, want := range map[string]string{"/shop/shared remote:open": "code", "/shop/shared remote:own": ""} {
		if got, leaves := Answer(Gate{Host: machine{}}, model.Breakage{Lines: "code"}, strings.Fields(sources), shop()); !leaves || got.Lines != want {
			t.Errorf("from %s: %+v, %v", sources, got, leaves)
		}
	}
}

func TestAUsersPatternSparesIDs(t *testing.T) {
	digits := regexp.MustCompile(`\d{4}`)
	fact, _ := outbound(model.Message{ID: "123456", From: "claude:1234", To: "codex:5678", Text: "pin 4321"}, "", digits)
	if got, _ := model.ValueOf[model.Message](fact); got != (model.Message{ID: "123456", From: "claude:1234", To: "codex:5678", Text: "pin " + model.Mask}) {
		t.Errorf("got %+v", got)
	}
	fact, _ = outbound(model.Change{Checkout: "1111", Path: "client-2222.go", From: "3333.go"}, "/shop/shared", digits)
	if got, _ := model.ValueOf[model.Change](fact); fact.Key != "1111/client-"+model.Mask+".go" || got.From != model.Mask+".go" {
		t.Errorf("got %+v under %q", got, fact.Key)
	}
}

func TestQuestionsAndRefusedCallsAreRedactedAndPlansStayHere(t *testing.T) {
	gate := Gate{Host: machine{}, Patterns: []*regexp.Regexp{regexp.MustCompile(`plum|usage`)}}
	answer, _ := Answer(gate, model.RecentRounds{Session: "claude:/shop/shared", Rounds: []model.Round{{
		Occasion: model.Occasion{Question: "Use plum?", Refused: "login plum"}, Stop: &model.Stop{Kind: model.StopUsageLimit},
		Plan: "local", Compaction: "local", LastWords: "local", Reads: []string{"local"}, Searches: []string{"local"},
	}}}, nil, shop())
	sent, err := json.Marshal(answer)
	got := string(sent)
	if err != nil || strings.Contains(got, "plum") || strings.Contains(got, "local") || !strings.Contains(got, `"usage-limit"`) {
		t.Errorf("got %s, %v", got, err)
	}
}
