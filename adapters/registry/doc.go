// Package registry lists the agents that agentsync knows, and makes the adapters for
// one user: those that config.toml does not exclude, and those that it adds.
package registry
