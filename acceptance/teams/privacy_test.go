package teams

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"io"
	"net"
	"regexp"
	"strings"
	"sync"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit"
	"agentsync/internal/testkit/testbed"
)

// tap records every byte that a client sends to a server without TLS.
type tap struct {
	URL string

	mu   sync.Mutex
	sent strings.Builder
}

func (r *tap) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sent.Write(data)
}

var packField = regexp.MustCompile(`"pack":"([^"]*)"`)

// String returns what was sent, and then all that the git packs among it inflate to.
func (r *tap) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := bytes.NewBufferString(r.sent.String())
	for _, match := range packField.FindAllStringSubmatch(r.sent.String(), -1) {
		pack, _ := base64.StdEncoding.DecodeString(match[1])
		for start := range pack {
			if object, err := zlib.NewReader(bytes.NewReader(pack[start:])); err == nil {
				_, _ = io.Copy(all, object)
			}
		}
	}
	return all.String()
}

func newTap(t *testing.T, url string) *tap {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	recorder := &tap{URL: "nats://" + listener.Addr().String()}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", strings.TrimPrefix(url, "nats://")); err == nil {
				go func() { _, _ = io.Copy(io.MultiWriter(recorder, far), near); _ = far.Close() }()
				go func() { _, _ = io.Copy(near, far); _ = near.Close() }()
			}
		}
	}()
	return recorder
}

// workInPrivate leaves what no level may send: another project, and a session that has ended.
func workInPrivate(ann *testbed.Host) (never []string) {
	ann.Git("init", ann.Home+"/skunkworks")
	private := ann.In("skunkworks")
	session := private.Session("claude", "PRIVATE-PROMPT")
	session.Write("PRIVATE-FILE.go", "package p\n")
	session.Write("../shop/visited.go", "package shop\n")
	session.Reply("PRIVATE-REPLY")
	private.Run("context", "--decision", "PRIVATE-NOTE")
	ended := ann.Session("claude", "ENDED-PROMPT")
	ended.Reply("ENDED-REPLY")
	ended.Hook(adapters.PhaseEnd)
	return []string{"skunkworks", "PRIVATE-", "ENDED-", testbed.JSON[api.Listing](private, "list").Sessions[0].ProjectID}
}

func TestBytesSentToTheHub(t *testing.T) {
	summaries, transcripts := []string{"THE-GOAL", "THE-NOTE"}, []string{"SECOND-LINE", "THE-REPLY", "LATER-PROMPT", "THE-SOURCE"}
	for level, test := range map[model.Level]struct{ sent, kept []string }{
		model.LevelEdits:       {kept: append(summaries, transcripts...)},
		model.LevelSummaries:   {sent: summaries, kept: transcripts},
		model.LevelTranscripts: {sent: append(summaries, transcripts...)},
	} {
		t.Run(string(level), func(t *testing.T) {
			bed := newBed(t)
			url := bed.NATS()
			wire, ann, bob := newTap(t, url), bed.Host("ann"), bed.Host("bob")
			ann.Configure("[privacy]\nredact = ['ACME-\\d+']")
			ann.Git("remote", "add", "mirror", "https://ann:remote-pw@git.example/shop.git")
			never, secrets := append(workInPrivate(ann), "ACME-4711", "remote-pw"), "ACME-4711"
			for _, secret := range testkit.Secrets() {
				never = append(never, secret.Value)
				if !strings.HasSuffix(secret.Text, "cut") { // that one masks all that follows
					secrets += "\n" + secret.Text
				}
			}
			session := ann.Session("claude", "THE-GOAL ACME-4711\nSECOND-LINE "+secrets)
			session.Edit("cart.go", "return sum", "return sum // THE-SOURCE")
			session.Write("keys.txt", secrets)
			session.Reply("THE-REPLY " + secrets)
			ann.Run("context", "--decision", "THE-NOTE "+secrets)

			preview, _ := json.Marshal(testbed.JSON[api.Outgoing](ann, "share", "--dry-run", "--level", string(level)))
			ann.Run("join", wire.URL, "--level", string(level))
			bob.Run("join", url)
			session.Prompt("LATER-PROMPT " + secrets)
			session.Reply("Done.")
			await(t, ann, "bob", "hosts")
			ann.Run("send", "--to", "person:bob", "THE-MESSAGE "+secrets)
			await(t, bob, "THE-MESSAGE", "inbox")
			bob.Try("show", session.Ref)
			bob.Try("resume", session.Ref, "--apply")
			ann.Run("node", "stop")

			testbed.WantText(t, wire.String(), append(test.sent, "cart.go", "Cart.Total", "visited.go")...)
			wantAbsent(t, "the wire", wire.String(), append(never, test.kept...)...)
			testbed.WantText(t, string(preview), test.sent[:min(len(test.sent), 4)]...) // the rest came later, or on request
			wantAbsent(t, "the dry run", string(preview), append(never, test.kept...)...)
		})
	}
}
