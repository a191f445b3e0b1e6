package handoff

import (
	"errors"
	"fmt"

	"agentsync/internal/service"
)

// bringChanges applies the work in the latest session's checkout to the caller's.
func (s *Service) bringChanges(c *service.Call, parts []Part) error {
	if len(parts) == 0 || !parts[len(parts)-1].Remote {
		return errors.New("--apply is for a session on another host; this one's changes are already here")
	}
	session := parts[len(parts)-1].Session
	if !c.Place.InGit() || c.Project.ID != session.ProjectID {
		return fmt.Errorf("--apply writes into the checkout that you are in, which is not one of the project of %s", session.Ref)
	}
	if err := s.deps.Landing.Bring(c, session); err != nil {
		return fmt.Errorf("nothing was applied: %w", err)
	}
	return nil
}
