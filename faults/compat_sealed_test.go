package faults

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

// The release wrote this folder. Its key and its token were made for the recording, and open nothing else.
func TestTheReleasesQueueSealAndCheckOpen(t *testing.T) {
	const roster = "ae2007305537480d4fd71cee89edde54"
	bed := newBed(t)
	url, ann, bob := bed.NATS(), namedHost(bed, "ann"), namedHost(bed, "bob")
	check(t, os.CopyFS(ann.State(""), os.DirFS(filepath.Join(firstFormat, "sealed"))))

	// The recording's hub is gone, and an empty server takes its place.
	var settings map[string]any
	check(t, json.Unmarshal([]byte(ann.Read(ann.State("team.json"))), &settings))
	settings["membership"] = map[string]string{"url": url}
	content, err := json.Marshal(settings)
	check(t, err)
	ann.Write(ann.State("team.json"), string(content))

	if share := testbed.JSON[api.Team](ann, "hosts").Shares[0]; !share.Admitted || share.Roster != roster {
		t.Fatalf("the share has become %+v", share)
	}
	testbed.WantText(t, ann.Run("try"), "`test -f cart.go` passes")
	bob.Run("join", url)
	ann.Run("share", "--admit", "bob", "--yes")
	for _, h := range []*testbed.Host{ann, bob} {
		testbed.Eventually(t, "the note and the tasks on "+h.Name, func() bool {
			return slices.Equal(holdings(t, h), []string{"Invoice", "Prices are in cents", "VAT"})
		})
		task := testbed.JSON[api.TaskDetail](h, "task", "show", "Invoice").Task
		if task.Goal != "Print the VAT" || !task.Queued || !slices.Equal(task.After, []string{"VAT"}) {
			t.Errorf("on %s the task has become %+v", h.Name, task)
		}
	}
}
