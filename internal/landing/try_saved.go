package landing

import (
	"errors"
	"fmt"
	"sync"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

// checksFile is in agentsync's own folder. In a repository, a clone could plant a command.
const checksFile = "checks.json"

// savedChecks are the users' commands, by project.
type savedChecks struct {
	env *service.Env
	mu  sync.Mutex // held from reading the file to writing it
	// withheld has, by project and name, the values of the variables that are not stored.
	withheld map[string]map[string]string
}

func (s *savedChecks) all() (map[string]model.CheckSettings, error) {
	checks := map[string]model.CheckSettings{}
	err := safewrite.ReadJSON(s.env.Home.File(checksFile), &checks)
	if err == nil && checks == nil {
		err = errors.New("it holds no object")
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read; mend or remove it: %w", s.env.Home.File(checksFile), err)
	}
	return checks, nil
}

func (s *savedChecks) get(project string) (model.CheckSettings, error) {
	checks, err := s.all()
	return checks[project], err
}

func (s *savedChecks) change(project string, args api.CheckArgs) (model.CheckSettings, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	checks, err := s.all()
	if err != nil {
		return model.CheckSettings{}, err
	}
	check := checks[project]
	if args.Check != nil {
		args.Check.Auto = check.Auto
		check = *args.Check
	}
	if args.Auto != nil {
		check.Auto = *args.Auto
	}
	checks[project] = check
	if check.Command == "" {
		if args.Auto != nil && *args.Auto {
			return check, api.UsageError("--auto needs a saved check: `agentsync try --run CMD --save --auto`")
		}
		delete(checks, project)
	}
	return checks[project], s.env.Guard.WriteIndented(s.env.Home.File(checksFile), checks)
}

// SaveCheck changes the project's saved check. Only a person may.
func (s *Trials) SaveCheck(c *service.Call, args api.CheckArgs) (model.CheckSettings, error) {
	if !c.IsPerson() {
		return model.CheckSettings{}, errors.New("an agent cannot change the saved check, since that runs outside its sandbox; " +
			"ask the user to run this command in their own terminal")
	}
	var withheld []string
	if args.Check != nil {
		withheld = splitEnvironment(args.Check, args.Env)
	}
	check, err := s.checks.change(c.Project.ID, args)
	if err == nil && args.Check != nil {
		s.checks.hold(c.Project.ID, model.Filter(withheld, func(string) bool { return check.Command != "" }), true)
	}
	s.noteChange(c.Project.ID, 0)
	if err != nil || check.Command == "" {
		return check, err
	}
	if args.Check != nil {
		c.Notice("saved: this check runs your agents' code as you, outside their sandboxes, whenever one of them calls try_merge")
	}
	if len(withheld) > 0 {
		c.Notice("it gets this terminal's variables, but %s might be secret and so are not stored: "+
			"after the node has stopped, it has them again once you run `agentsync try`", text.List(check.Withheld, 5))
	}
	if check.Auto {
		c.Notice("it also runs by itself, outside their sandboxes, as their turns end: " +
			"at low priority, and at most a quarter of the time; `agentsync try --auto=false` stops that")
	}
	return check, nil
}
