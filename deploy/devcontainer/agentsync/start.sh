#!/bin/sh
# Runs in the workspace at each start of the container, which it must never fail.
agentsync install </dev/null || echo "agentsync: no agent was wired; run 'agentsync install' once there is one" >&2
# With AGENTSYNC_JOIN set, the first command joins and shares this repository.
agentsync hosts || true
