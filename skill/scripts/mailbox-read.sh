#!/usr/bin/env bash
# mailbox-read.sh ID  Print one message.
exec bash "$(dirname -- "${BASH_SOURCE[0]}")/mailbox.sh" mail handoff-read "$@"
