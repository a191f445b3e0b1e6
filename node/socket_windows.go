package node

import "net"

// listenPrivately relies on the access list of the user's own folder.
func listenPrivately(path string) (net.Listener, error) { return net.Listen("unix", path) }
