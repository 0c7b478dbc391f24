package dashboard

import (
	"testing"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestProcessShowsWhatItUses(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	s.deployGame("guess")
	process, err := s.admin.StartProcess(s.ctx, "guess", api.ProcessRequest{Region: agent.DefaultRegion})
	must.Do(t, err)
	p := s.open(adminKey, "#/servers?fleet=guess&section=processes")
	p.row(process.ID).awaitText(" CPU", " MB")
	p.checkServersView("processes-usage")
	p.link(process.ID).click()
	p.dialog(process.ID).fact("Uses").awaitText(" CPU", " MB")

	p.visit("#/audit")
	p.css("main").awaitText("Started a process", process.ID)
}

func TestLabelsOfAVersionStayText(t *testing.T) {
	s := newStudio(t)
	_, err := s.admin.Deploy(s.ctx, "guess", api.DeploymentRequest{Command: []string{"game"}, Labels: map[string]string{"commit": "<b>f00</b>"}})
	must.Do(t, err)
	p := s.open(s.key(api.RoleViewer).Key, "#/servers?fleet=guess&section=deployments&version=1")
	p.dialog("Version 1").fact("commit").awaitText("<b>f00</b>")
	p.checkServersView("deployment-labels")
}
