#!/usr/bin/env bash
# mailbox-resume-hook.sh [NAME]  Print a first prompt if mail is waiting.
exec bash "$(dirname -- "${BASH_SOURCE[0]}")/mailbox.sh" mail handoff-resume-hook "$@"
