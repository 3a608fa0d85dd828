#!/usr/bin/env bash
# mailbox-list.sh  List the mailboxes and the tmux sessions.
exec bash "$(dirname -- "${BASH_SOURCE[0]}")/mailbox.sh" mail handoff-list "$@"
