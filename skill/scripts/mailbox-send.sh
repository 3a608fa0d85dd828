#!/usr/bin/env bash
# mailbox-send.sh TO --summary TEXT --message TEXT [--file PATH]...  Send a message and wake its recipient.
exec bash "$(dirname -- "${BASH_SOURCE[0]}")/mailbox.sh" mail handoff-send "$@"
