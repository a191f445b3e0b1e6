package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"agentsync/bus/hub"
	"agentsync/internal/landing/snapshot"
)

// Purge stops the node and deletes the product's own files, and no others: AGENTSYNC_HOME may hold more.
func (c Client) Purge(ctx context.Context) error {
	if dir := c.Home.File(hub.Folder); hub.IsRunning(dir) {
		return fmt.Errorf("a hub is running in %s, and would write its files again; stop it, and purge once more", dir)
	}
	err := c.StopNode(ctx)
	if err != nil {
		return err
	}
	owned, shared := c.Home.Owned()
	for _, path := range owned {
		err = errors.Join(err, snapshot.RemoveAll(path)) // a check may have left folders that are read-only
	}
	_ = os.Remove(c.Home.Config) // there may be none
	for _, dir := range append(shared, filepath.Dir(c.Home.Config)) {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			_ = os.Remove(dir) // one that is not empty stays
		}
	}
	return err
}
