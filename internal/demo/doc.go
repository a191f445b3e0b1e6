// Package demo plays scripted sessions on make-believe hosts, through the real program:
// real stores, hooks, nodes and git. `agentsync demo` shows one such play, and the tests script others.
package demo
