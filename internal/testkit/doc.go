// Package testkit runs a package's tests with the project's defaults, and checks them for leaked goroutines.
// It also has made-up secrets, for tests of what must not leave a host. It imports nothing of the product.
package testkit
