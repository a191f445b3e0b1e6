package mail

import "testing"

func TestTextStaysText(t *testing.T) {
	const body = `-e "<b>$(x)\074`
	last := func(system string, own ...string) string {
		words := arguments(system, own, "title", body)
		return words[len(words)-1]
	}
	for _, words := range [][2]string{
		{last("linux"), ` -e "&lt;b&gt;$(x)\\074`},
		{last("darwin"), " " + body},
		{last("windows"), toast},
		{last("linux", "my-notifier", "--urgent"), " " + body},
	} {
		if words[0] != words[1] {
			t.Errorf("got %q, want %q", words[0], words[1])
		}
	}
}
