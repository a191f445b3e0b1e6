package hub

import (
	"os"
	"path/filepath"
	"testing"
)

func TestARevocationThatTheReleaseStoredBecomesOneDeparture(t *testing.T) {
	path := filepath.Join(t.TempDir(), revokedFile)
	if err := os.WriteFile(path, []byte(`{"hosts": {"max": ["a"], "back": ["b"]}, "invites": {}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	members := &register{Members: map[string]member{"max": {Invite: "a"}, "back": {Invite: "c"}}}
	for range 2 {
		revoked, err := openRevocations(path)
		if err == nil {
			err = revoked.agree(members)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := revoked.Departures; len(got) != 1 || got[0].Of != "max" || !got[0].Revoked {
			t.Fatalf("the departures are %+v", got)
		}
	}
}
