package self

import "testing"

func TestNewerComparesNumbers(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"0.10.0", "0.9.1"}: true, {"v1.0.0", "0.1.0"}: true, {"0.1.1-rc1", "v0.1.0"}: true,
		{"0.1.0-rc.2", "0.1.0"}: false, {"0.1.0", "0.1.0"}: false, {"", "0.1.0"}: false, {"dev", "0.1.0"}: false,
	} {
		if got := IsNewerVersion(pair[0], pair[1]); got != want {
			t.Errorf("Newer(%q, %q) = %v", pair[0], pair[1], got)
		}
	}
}
