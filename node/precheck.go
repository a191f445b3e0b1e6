package node

import "agentsync/adapters"

func (n *node) beforeTool(*hookRun, local) adapters.HookAnswer { return adapters.HookAnswer{} }

func (n *node) lostClaims(local, func(func())) []string { return nil }
