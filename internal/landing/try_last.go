package landing

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
)

// lastTrial is a project's last trial of all its work.
type lastTrial struct {
	verdict
	Trial model.Trial
	Time  time.Time
}

// lastFile lies among the project's snapshots, and so is erased with them: a check's output may quote the work.
func (s *Trials) lastFile(project string) string {
	return filepath.Join(s.deps.Landing.StoreDir(project), "last-trial.json")
}

func (s *Trials) keep(plan model.TrialPlan, result model.Trial) error {
	defer s.noteChange(plan.Project, 0)
	last := lastTrial{newVerdict(plan, result), result, time.Now().UTC()}
	return s.env.Guard.WriteJSON(s.lastFile(plan.Project), last)
}

// Last returns the project's last trial, if one is kept, and its saved check.
func (s *Trials) Last(c *service.Call, _ api.None) (api.Landing, error) {
	check, err := s.checks.get(c.Project.ID)
	s.mu.Lock()
	landing := api.Landing{Check: check.Command, Auto: check.Auto, Running: s.busy[c.Project.ID] > 0}
	s.mu.Unlock()
	var last lastTrial
	content, _ := os.ReadFile(s.lastFile(c.Project.ID)) // the next trial replaces one that cannot be read
	if json.Unmarshal(content, &last) == nil {
		landing.Trial, landing.Verdict, landing.Time = &last.Trial, last.Line, last.Time
		landing.Current = s.isCurrent(c.Ctx, c.Project.ID, last.verdict)
	}
	return landing, err
}

func (s *Trials) noteChange(project string, started int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy[project] += started
	s.changes++
}

// Revision changes whenever a trial starts, ends or is recorded, or a check is saved.
func (s *Trials) Revision() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changes
}
