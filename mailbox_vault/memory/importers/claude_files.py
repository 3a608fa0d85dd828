"""Where Claude Code keeps its files, for the importers of its memory and of its sessions."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from mailbox_vault import hosts
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.text import utf16_length

LONGEST_FOLDER_NAME = 200
"""Claude Code cuts a longer name of a project's folder there, and adds a hash."""


def claude_home() -> Path:
    """`~/.claude`, or the folder that the user has set in its place."""
    return Path(hosts.named("claude").user_file(".claude/projects")).parent


def project_folder_name(project: Path) -> str:
    """The name of a project's folder in `projects/`, without the hash of a long one."""
    name = re.sub("[^A-Za-z0-9]", lambda character: "-" * utf16_length(character[0]), str(project))
    return name[:LONGEST_FOLDER_NAME]


def read_json(file: Path) -> dict[str, Any]:
    """The object in a file, or an empty one if the file is missing or damaged."""
    try:
        return json_object(read_bytes(str(file)))
    except OSError:
        return {}
