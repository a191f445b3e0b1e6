#!/bin/sh
# Installs the binary that lies beside this script. DESTDIR moves everything, for a trial.
set -eu
here=$(dirname "$0")
root=${DESTDIR:-}

if [ ! -f "$here/agentsync" ]; then
	echo "agentsync: build it first: CGO_ENABLED=0 GOOS=linux go build -o <this feature's folder>/agentsync ./cmd/agentsync" >&2
	exit 1
fi
install -D -m 755 "$here/agentsync" "$root/usr/local/bin/agentsync"
install -m 755 "$here/start.sh" "$root/usr/local/bin/agentsync-start"
# The user's id may change after the image is built, so the user makes a private folder in here.
install -d -m 1777 "$root/var/lib/agentsync"
"$root/usr/local/bin/agentsync" --version
