// Package self knows the product's own version and files. A hook imports it, so it stays light.
// Hooks that ran out of time are counted in a file here, since the node may be stuck or not yet there.
package self
