package hub

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"

	"agentsync/bus/protocol"
	"agentsync/internal/readonly"
	"agentsync/internal/safewrite"
)

// Folder is the name of the hub's folder in the state folder.
const Folder = "hub"

// IsHome reports whether a hub has been started in a folder.
func IsHome(dir string) bool {
	return readonly.Exists(filepath.Join(dir, lockFile))
}

// IsRunning reports whether a hub holds a folder now.
func IsRunning(dir string) bool {
	if !IsHome(dir) {
		return false
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}

// HasPin reports whether a pin is that of the hub in a folder.
func HasPin(dir string, pin []byte) bool {
	if !hasRun(dir) {
		return false
	}
	identity, err := loadIdentity(filepath.Join(dir, keyFile))
	return err == nil && ed25519.PublicKey(pin).Equal(identity.Public())
}

func hasRun(dir string) bool {
	return readonly.Exists(filepath.Join(dir, addressFile))
}

// Operate makes a request of the hub that runs in a folder, with the rights of
// whoever can read that folder. It waits a moment for a hub that is starting.
func Operate[A, R any](ctx context.Context, dir string, verb protocol.Verb[A, R], args A) (result R, err error) {
	for deadline := time.Now().Add(3 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		conn, origin, err := dialAsOperator(dir)
		if err == nil {
			defer conn.Close()
			if _, err := protocol.Greet(ctx, conn, origin, ""); err != nil {
				return result, err
			}
			return verb.Call(ctx, conn, origin, args)
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			return result, fmt.Errorf("the hub in %s is not running; `agentsync hub` starts it: %w", dir, err)
		}
	}
}

// Describe asks the hub that runs in a folder how it is, and who its members are.
func Describe(ctx context.Context, dir string) (protocol.HubStatus, []protocol.Member, error) {
	members, err := Operate(ctx, dir, protocol.Members, struct{}{})
	if err != nil {
		return protocol.HubStatus{}, nil, err
	}
	status, err := Operate(ctx, dir, protocol.Status, struct{}{})
	return status, members, err
}

func dialAsOperator(dir string) (conn *nats.Conn, origin string, err error) {
	// The address is written last, so with it the keys exist.
	address, err := os.ReadFile(filepath.Join(dir, addressFile))
	if err != nil {
		return nil, "", err
	}
	identity, err := loadIdentity(filepath.Join(dir, keyFile))
	if err != nil {
		return nil, "", err
	}
	key, err := protocol.LoadKey(filepath.Join(dir, operatorFile), &safewrite.Guard{})
	if err != nil {
		return nil, "", err
	}
	conn, err = nats.Connect("tls://"+string(address), key.Login(), nats.NoReconnect(),
		protocol.Pinned(identity.Public().(ed25519.PublicKey)), nats.CustomInboxPrefix(protocol.InboxPrefix(key.Origin())))
	return conn, key.Origin(), err
}
