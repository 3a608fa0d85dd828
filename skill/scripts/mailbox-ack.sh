#!/usr/bin/env bash
# mailbox-ack.sh ID  Complete one message.
exec bash "$(dirname -- "${BASH_SOURCE[0]}")/mailbox.sh" mail handoff-ack "$@"
