package acceptance

import (
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/testkit/testbed"
)

func TestASessionWorksAndWaitsInAnotherProject(t *testing.T) {
	shop := solo(t)
	site := shop.In(filepath.Join(shop.Home, "site"))
	shop.Git("init", site.Dir)
	session := shop.Session("claude", "Tidy up")
	shop.Run("task", "add", "tax", "--queue")
	site.Run("task", "add", "logo", "--queue")
	site.Run("task", "add", "fonts", "--queue")

	shop.Vars["CLAUDE_CODE_SESSION_ID"] = session.ID
	shop.Run("task", "next", "--project", site.Dir)
	wantFailure(t, shop.Try("task", "done"), 2, "has one in another project")
	shop.Run("wait", "task", "fonts", "--notify", "--project", site.Dir)
	delete(shop.Vars, "CLAUDE_CODE_SESSION_ID")

	site.Run("node", "stop")
	site.Run("task", "done", "fonts")
	testbed.Eventually(t, "the session to be told", func() bool { return strings.Contains(session.Shell("true"), `"fonts" is done`) })
}
