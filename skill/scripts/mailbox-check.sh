#!/usr/bin/env bash
# mailbox-check.sh  List the mail that is not acknowledged yet.
exec bash "$(dirname -- "${BASH_SOURCE[0]}")/mailbox.sh" mail handoff-check "$@"
