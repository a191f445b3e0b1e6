package install

import "testing"

func TestAnonymiseKeepsTheCauseAlone(t *testing.T) {
	report := Diagnosis{private: []string{"ann", "buildbox"}}
	for reason, want := range map[string]string{
		"line 12: not JSON": "line 12: not JSON",
		"open /home/ann/My Client/x.jsonl: permission denied":   "open …: permission denied",
		`open C:\Users\Ann Lee\x: denied`:                       "open …: denied",
		`unknown record "fix my tax return" at line 3`:          "unknown record … at line 3",
		"dial tcp 10.1.2.3:4222: connection refused":            "dial tcp … connection refused",
		"lookup buildbox: no such host; nats://ann:hunter2@hub": "lookup … no such host; …",
		"bad key sk-live-0123456789 of ann@example.com":         "bad key … of …",
	} {
		if got := report.anonymise(reason); got != want {
			t.Errorf("%s\n got %s\nwant %s", reason, got, want)
		}
	}
}
