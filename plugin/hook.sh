#!/bin/sh
# Every hook of the plugin. With `start`, it first sets the program up. It never fails.
#
# Each command in hooks.json is one line that both shells read. A POSIX shell runs this script and
# takes the rest for a comment. PowerShell takes `<# ... #>` for a comment and runs hook.ps1.
root=${0%/plugin/*}
# shellcheck source=plugin/environment.sh
. "$root/plugin/environment.sh"

# If only an update fails, the earlier version goes on working.
if [ "${1-}" = start ] && ! why=$(set_up 2>&1) && ! is_usable; then
    printf '{"systemMessage": "%s"}\n' "$(printf %s "$why" | tail -n 1 | tr -d '\r' | sed 's/["\\]/\\&/g')"
    exit 0
fi
is_usable && "$programs/mailbox" hook --host claude --from plugin 2>/dev/null
exit 0
