package bus

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

func fileWith(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

func runStock(t *testing.T, options *server.Options) *server.Server {
	t.Helper()
	options.NoSigs = true
	stock, err := server.NewServer(options)
	check(t, err)
	stock.Start()
	t.Cleanup(func() { stock.Shutdown(); stock.WaitForShutdown() })
	return stock
}

// startStock runs a server from a configuration, with JetStream unless that says otherwise.
func startStock(t *testing.T, config string) *server.Server {
	t.Helper()
	options, err := server.ProcessConfigFile(fileWith(t, fmt.Appendf(nil, "listen: \"127.0.0.1:-1\"\njetstream: true\nstore_dir: %q\n%s", t.TempDir(), config)))
	check(t, err)
	stock := runStock(t, options)
	eventually(t, "the server", func() bool { return stock.ReadyForConnections(time.Second) })
	return stock
}

// selfSigned returns the files of a certificate that serves as authority, server and client.
func selfSigned(t *testing.T) (cert, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = "test"
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	check(t, err)
	encoded, _ := x509.MarshalPKCS8PrivateKey(private)
	return fileWith(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), fileWith(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

func newPair(create func() (nkeys.KeyPair, error)) (pair nkeys.KeyPair, public string, seed []byte) {
	pair, _ = create()
	public, _ = pair.PublicKey()
	seed, _ = pair.Seed()
	return pair, public, seed
}

// operatorMode returns a configuration that trusts an operator, and a user's credentials file.
func operatorMode(t *testing.T) (config, creds string) {
	operator, operatorKey, _ := newPair(nkeys.CreateOperator)
	account, accountKey, _ := newPair(nkeys.CreateAccount)
	_, systemKey, _ := newPair(nkeys.CreateAccount)
	_, userKey, seed := newPair(nkeys.CreateUser)
	encode := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		check(t, err)
		return token
	}
	team := jwt.NewAccountClaims(accountKey)
	team.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: -1, MemoryStorage: -1, Streams: -1, Consumer: -1}
	content, err := jwt.FormatUserConfig(encode(jwt.NewUserClaims(userKey), account), seed)
	check(t, err)
	return fmt.Sprintf("operator: %s\nsystem_account: %s\nresolver: MEMORY\nresolver_preload {\n%s: %s\n%s: %s\n}", encode(jwt.NewOperatorClaims(operatorKey), operator),
		systemKey, systemKey, encode(jwt.NewAccountClaims(systemKey), operator), accountKey, encode(team, operator)), fileWith(t, content)
}

func TestStockLogins(t *testing.T) {
	t.Parallel()
	cert, key := selfSigned(t)
	_, public, seed := newPair(nkeys.CreateUser)
	operator, creds := operatorMode(t)
	tls := fmt.Sprintf("cert_file: %q, key_file: %q, ca_file: %q, timeout: 10", cert, key, cert)
	password := "authorization { user: ann, password: made-up }"
	for name, test := range map[string]struct {
		config, url string // with ADDR for the server's address
		files       model.LoginFiles
		refusal     string
	}{
		"user and password":        {config: password, url: "nats://ann:made-up@ADDR"},
		"the second of two URLs":   {url: "nats://" + freeAddress(t) + ",nats://ADDR"},
		"nkey":                     {config: "authorization { users: [{nkey: " + public + "}] }", url: "nats://ADDR", files: model.LoginFiles{NKey: fileWith(t, seed)}},
		"credentials file":         {config: operator, url: "nats://ADDR", files: model.LoginFiles{Creds: creds}},
		"TLS":                      {config: "tls {" + tls + "}", url: "tls://ADDR", files: model.LoginFiles{CA: cert}},
		"mutual TLS":               {config: "tls {" + tls + ", verify: true}", url: "tls://ADDR", files: model.LoginFiles{CA: cert, Cert: cert, Key: key}},
		"TLS first":                {config: "tls {" + tls + ", handshake_first: true}", url: "tls://ADDR", files: model.LoginFiles{CA: cert}},
		"WebSocket":                {config: `websocket { listen: "127.0.0.1:-1", no_tls: true }`},
		"wrong password":           {config: password, url: "nats://ann:wrong-one@ADDR", refusal: "refused the login"},
		"unknown authority":        {config: "tls {" + tls + "}", url: "tls://ADDR", refusal: "--ca"},
		"no client certificate":    {config: "tls {" + tls + ", verify: true}", url: "tls://ADDR", files: model.LoginFiles{CA: cert}, refusal: "--cert"},
		"no JetStream":             {config: "jetstream: false", url: "nats://ADDR", refusal: "has no JetStream"},
		"none for the account":     {config: "accounts { A { users: [{user: a, password: b}] } }", url: "nats://a:b@ADDR", refusal: "has no JetStream"},
		"a permission is withheld": {config: `authorization { users: [{user: a, password: b, permissions: {publish: {deny: "$JS.API.STREAM.CREATE.*"}}}] }`, url: "nats://a:b@ADDR", refusal: `refused a permission: nats: permissions violation: Permissions Violation for Publish to "$JS.API.STREAM.CREATE`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stock, ann := startStock(t, test.config), newPeer(t, "ann")
			membership := Membership{URL: strings.ReplaceAll(test.url, "ADDR", stock.Addr().String()), LoginFiles: test.files}
			if test.url == "" {
				membership.URL = stock.WebsocketURL()
			}
			_, err := ann.Check(t.Context(), membership)
			if test.refusal == "" {
				check(t, err)
				ann.join(membership).write("hello")
				converge(t, 1, newPeer(t, "bob").join(membership))
			} else if err == nil || !strings.Contains(err.Error(), test.refusal) || strings.Contains(err.Error(), "wrong-one") {
				t.Fatalf("got %v, want %q", err, test.refusal)
			}
		})
	}
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// The servers run the file that deploy/cluster ships, with its permissions.
func TestClusterLosesItsLeader(t *testing.T) {
	t.Parallel()
	// t.Setenv would make the other tests wait for the elections, and none of them reads these variables.
	setenv := func(name, value string) { check(t, os.Setenv(name, value)) }
	routes := []string{freeAddress(t), freeAddress(t), freeAddress(t)}
	var urls []string
	servers := map[string]*server.Server{}
	for i, route := range routes {
		name, client := fmt.Sprint("nats", i), freeAddress(t)
		for variable, value := range map[string]string{
			"SERVER_NAME": name, "CLIENT_LISTEN": client, "MONITOR_LISTEN": freeAddress(t), "ROUTE_LISTEN": route, "STORE_DIR": t.TempDir(), "TEAM_PASSWORD": "made-up",
		} {
			setenv(variable, fmt.Sprintf("%q", value))
		}
		setenv("ROUTES", `["nats://`+strings.Join(routes, `", "nats://`)+`"]`)
		options, err := server.ProcessConfigFile("../deploy/cluster/nats.conf")
		check(t, err)
		servers[name], urls = runStock(t, options), append(urls, "nats://agentsync:made-up@"+client)
	}
	eventually(t, "the cluster", func() bool {
		for _, stock := range servers {
			if len(stock.JetStreamClusterPeers()) == len(servers) {
				return true
			}
		}
		return false
	})
	membership := Membership{URL: strings.Join(urls, ",")}
	ann, bob := newPeer(t, "ann").join(membership), newPeer(t, "bob").join(membership)
	ann.settle()
	bob.settle()
	_, err := ann.relay.AskIn(t.Context(), project, bob.Writer(), []byte("1"))
	check(t, err)
	e, err := ann.relay.connected()
	check(t, err)
	notes, err := e.hub.js.Stream(t.Context(), protocol.StreamName(model.LaneNotes))
	check(t, err)
	if replicas := notes.CachedInfo().Config.Replicas; replicas != 3 {
		t.Fatalf("the notes have %d replicas", replicas)
	}
	const rounds = 30
	for i := range rounds {
		if i == rounds/2 {
			go servers[notes.CachedInfo().Cluster.Leader].Shutdown()
		}
		ann.write(fmt.Sprint("ann", i))
		bob.write(fmt.Sprint("bob", i))
	}
	servers[notes.CachedInfo().Cluster.Leader].WaitForShutdown()
	ann.write("afterwards")
	converge(t, 2*rounds+1, ann, bob)
}
