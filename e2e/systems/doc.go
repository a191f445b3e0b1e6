// Package systems runs what can be run of other systems on Linux: their shells, the hub's
// image, the services' commands, and the Windows build under Wine. The slow tests need AGENTSYNC_SYSTEMS=1.
//
// network*.go test teams across network namespaces, sshd and a bind mount. They
// need root. Elsewhere they are skipped, or fail if AGENTSYNC_E2E=required.
package systems
