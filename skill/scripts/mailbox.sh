#!/usr/bin/env bash
# Runs mailbox-vault with the arguments given, wherever it is installed.
set -u

here=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd -P)

# `mailbox install` notes its Python here, because a host's PATH may lack the command.
python=
[ -r "$here/python-path" ] && IFS= read -r python <"$here/python-path"
if [ -x "$python" ] && [ -x "${python%/*}/mailbox" ]; then
    exec "${python%/*}/mailbox" "$@"
fi

# A link named `mailbox` may lead back to this script.
while IFS= read -r program <&3; do
    [ "$program" -ef "${BASH_SOURCE[0]}" ] || exec "$program" "$@" 3<&-
done 3< <(type -aP mailbox)

for python in "$python" "$here/../../.venv/bin/python" python3 python; do
    if "$python" -Pc 'import mailbox_vault' </dev/null >/dev/null 2>&1; then
        exec "$python" -Pm mailbox_vault "$@"
    fi
done

echo "mailbox: the mailbox-vault program is not installed, so nothing was read or saved." >&2
echo "Install it with 'pipx install FOLDER', where FOLDER is a clone of mailbox-vault." >&2
exit 1
