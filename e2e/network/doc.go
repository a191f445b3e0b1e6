// Package network tests teams across real boundaries: network namespaces with
// delay, sshd and a bind mount. The tests need Linux and root. Elsewhere they
// are skipped, or fail if AGENTSYNC_E2E=required.
package network
