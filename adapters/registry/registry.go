// Package registry lists the agents that agentsync knows.
package registry

import "agentsync/adapters"

var constructors = []func(adapters.Env) adapters.Adapter{}

// All returns an adapter for each known agent.
func All(env adapters.Env) []adapters.Adapter {
	all := make([]adapters.Adapter, len(constructors))
	for i, construct := range constructors {
		all[i] = construct(env)
	}
	return all
}
