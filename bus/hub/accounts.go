package hub

import (
	"errors"
	"maps"
	"slices"

	"github.com/nats-io/nats-server/v2/server"

	"agentsync/bus/protocol"
)

// Subject permissions do not cover reply subjects: a member could have the
// server write an answer onto another's subject. So the streams live in one
// account, and each member in its own, which imports what it may use.
const (
	storeAccount = "store"
	lobbyAccount = "lobby" // for those who are only told why they are refused
)

// readingAPI is all of JetStream's API that a member reaches. Consumers have
// random names, which none of these calls lists.
var readingAPI = map[string]server.ServiceRespType{
	".STREAM.INFO.*":         server.Singleton,
	".STREAM.MSG.GET.*":      server.Singleton,
	".DIRECT.GET.>":          server.Singleton,
	".CONSUMER.CREATE.>":     server.Singleton,
	".CONSUMER.INFO.*.*":     server.Singleton,
	".CONSUMER.DELETE.*.*":   server.Singleton,
	".CONSUMER.MSG.NEXT.*.*": server.Streamed,
}

const flowControl = "$JS.FC.>"

func (h *Hub) openStore() (err error) {
	if h.store, err = h.server.LookupAccount(storeAccount); err != nil {
		return err
	}
	err = h.store.EnableJetStream(nil, nil)
	for call, responses := range readingAPI {
		err = errors.Join(err, h.store.AddServiceExportWithResponse("$JS.API"+call, responses, nil))
	}
	for _, subject := range []string{"agentsync.>", "$KV.>", "$O.>", flowControl} {
		err = errors.Join(err, h.store.AddServiceExport(subject, nil))
	}
	hello := protocol.HubSubject("*", protocol.Hello.Name)
	lobby, _ := h.server.LookupOrRegisterAccount(lobbyAccount)
	return errors.Join(err, lobby.AddServiceImport(h.store, hello, protocol.HubSubject("*", lobbyHello.Name)))
}

// writable maps the subjects that a member may publish on to those of the store.
func writable(origin string) map[string]string {
	own := []string{
		protocol.HubSubject(origin, "*"),
		protocol.PeerSubject("*", origin),
		"$O." + protocol.AnswerBucket(origin).Bucket + ".>",
		flowControl,
	}
	for _, lane := range protocol.Lanes() {
		own = append(own, protocol.OriginSubjects(lane, origin))
	}
	subjects := map[string]string{}
	for _, subject := range own {
		subjects[subject] = subject
	}
	for call := range readingAPI {
		subjects[protocol.APIPrefix+call] = "$JS.API" + call
	}
	return subjects
}

func readable(origin string) []string {
	return []string{protocol.InboxPrefix(origin) + ".>", protocol.PeerSubject(origin, "*")}
}

func permit(publish, subscribe []string) *server.Permissions {
	return &server.Permissions{Publish: &server.SubjectPermission{Allow: publish}, Subscribe: &server.SubjectPermission{Allow: subscribe}}
}

// memberUser puts a member in its own account, which it makes on first use.
func (h *Hub) memberUser(origin string) (user *server.User, err error) {
	account, isNew := h.server.LookupOrRegisterAccount(origin)
	if isNew {
		for from, to := range writable(origin) {
			err = errors.Join(err, account.AddServiceImport(h.store, from, to))
		}
		for _, subject := range readable(origin) {
			exportErr := h.store.AddStreamExport(subject, []*server.Account{account})
			err = errors.Join(err, exportErr, account.AddStreamImport(h.store, subject, ""))
		}
	}
	return &server.User{
		Username:    origin,
		Account:     account,
		Permissions: permit(slices.Collect(maps.Keys(writable(origin))), readable(origin)),
	}, err
}
