# shellcheck shell=sh
# The plugin's own Python environment. The script that reads this has set $root, the plugin's folder.

# This is CLAUDE_PLUGIN_DATA, which agents' commands are not told. It goes when the plugin does.
data=${CLAUDE_CONFIG_DIR:-$HOME/.claude}/plugins/data/mailbox-mailbox-vault

# Sets $programs to the environment's folder of programs, and fails if they are not there.
is_usable() {
    for programs in "$data/venv/bin" "$data/venv/Scripts"; do  # the second in Git Bash
        [ -x "$programs/mailbox" ] && [ -x "$programs/python" ] && return
    done
    return 1
}

# Brings the environment up to date. If it cannot, it prints one line that says why, and fails.
set_up() {
    for python in python3 python3.15 python3.14 python3.13 python3.12 python3.11 python py; do
        if "$python" -Sc 'import sys; sys.exit(sys.version_info < (3, 11))' >/dev/null 2>&1; then
            "$python" -I "${root:?}/plugin/set_up.py" "$root" "$data"
            return
        fi
    done </dev/null
    echo "mailbox needs Python 3.11 or later, and none is on the PATH. Install one, then start a new session."
    return 1
}
