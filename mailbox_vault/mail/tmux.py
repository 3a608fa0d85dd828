"""Asking tmux about sessions and panes, and finding the agent that runs in one."""

from __future__ import annotations

import os

from mailbox_vault import hosts
from mailbox_vault.core.frozen import frozen

_INTERPRETERS = ("node", "bun", "deno")
_PANE_FORMAT = (
    "#{window_active}#{pane_active}:#{session_id}:#{session_group}:#{session_name}:#{pane_id}:"
    "#{pane_pid}:#{pane_in_mode}#{pane_dead}#{pane_input_off}#{pane_synchronized}:"
    "#{pane_current_path}"
)
_PANE_FIELDS = 8
_STOPPED_OR_DEAD = ("T", "Z")


@frozen()
class Pane:
    id: str
    pid: int
    takes_keys: bool
    """Whether what is typed goes to its program, and to no other pane."""
    is_active: bool
    """Whether it has its session's keyboard."""
    session: str
    folder: str


@frozen()
class _Process:
    pid: int
    parent: int
    in_foreground: bool
    command: list[str]


def run(*arguments: str) -> str | None:
    """Run a tmux command, and give what it printed, or None if it failed."""
    return output_of("tmux", "-u", *arguments)


def own_session() -> str | None:
    """The name of the session that this process runs in, if any."""
    if not os.environ.get("TMUX"):
        return None
    own = os.environ.get("TMUX_PANE") or (run("display-message", "-p", "#{pane_id}") or "").strip()
    return next((pane.session for pane in _panes() if pane.id == own), None)


def active_panes() -> dict[str, Pane]:
    """By session, the pane that has the keyboard. tmux's own `-t NAME` would match prefixes."""
    panes: dict[str, Pane] = {}
    for pane in _panes():
        if pane.is_active:
            panes.setdefault(pane.session, pane)
    return panes


def _panes() -> list[Pane]:
    """List each pane once.

    Grouped sessions share their panes. Such a pane goes to the oldest session that has its window
    on screen, else to the oldest.
    """
    listing = run("list-panes", "-a", "-F", _PANE_FORMAT) or ""
    ranked = []
    for line in listing.split("\n"):
        fields = line.split(":", _PANE_FIELDS - 1)
        if len(fields) != _PANE_FIELDS:
            continue
        active, session_id, group, session, pane_id, pid, obstacles, folder = fields
        session_number = session_id[1:]  # after its `$`
        if not session_number.isdigit() or not pid.isdigit():
            continue
        if session == f"{group}-{session_number}":  # tmux's own name for one more view of the group
            session = group
        pane = Pane(
            id=pane_id,
            pid=int(pid),
            takes_keys=not obstacles.strip("0"),
            is_active=active == "11",
            session=session,
            folder=folder,
        )
        is_off_screen = not active.startswith("1")
        ranked.append(((is_off_screen, int(session_number)), pane))
    panes: dict[str, Pane] = {}
    for _, pane in sorted(ranked, key=lambda pair: pair[0]):
        panes.setdefault(pane.id, pane)
    return list(panes.values())


def capture(pane: Pane) -> str:
    """The pane's text with its colours and other attributes."""
    return run("capture-pane", "-p", "-e", "-J", "-t", pane.id) or ""


def paste(pane: Pane, text: str) -> None:
    """Paste text into the pane. Keys could be taken for answers to a question that just came up."""
    name = f"mailbox-{os.urandom(4).hex()}"
    run("set-buffer", "-b", name, text, ";", "paste-buffer", "-dp", "-b", name, "-t", pane.id)


def agent_in(pane: Pane) -> int | None:
    """The pid of the nearest coding agent in the pane, if it is the one that gets the keys."""
    processes = _processes()
    level = [process for process in processes if process.pid == pane.pid]
    while level:
        agents = [process for process in level if _host_of(process.command)]
        if agents:
            if len({_host_of(agent.command) for agent in agents}) > 1:
                return None
            return next((agent.pid for agent in agents if agent.in_foreground), None)
        parents = {process.pid for process in level}
        level = [process for process in processes if process.parent in parents]
    return None


def _host_of(command: list[str]) -> str | None:
    """The name of the host whose client the command runs, if any."""
    program, *arguments = command
    if os.path.basename(program) in _INTERPRETERS:
        program = next((word for word in arguments if not word.startswith("-")), "")
    *folders, file = program.split("/")
    known_as = {os.path.splitext(file)[0]}
    if len(folders) > 1:  # the folders that hold a file named for its version
        known_as.add("/".join(folders[-2:]))
    if "node_modules" in folders:  # its npm package
        known_as.update(folders[-2:])
    return next((host.name for host in hosts.every_host() if known_as & set(host.programs)), None)


def _processes() -> list[_Process]:
    if os.path.exists("/proc/self/stat"):  # slim containers have no `ps`
        found = (_process_from_proc(name) for name in os.listdir("/proc") if name.isdigit())
    else:
        columns = ("-o", "pid=", "-o", "ppid=", "-o", "stat=", "-o", "args=")
        listing = output_of("ps", "-axww", *columns)
        found = (_process_from_ps(line) for line in (listing or "").splitlines())
    return [process for process in found if process]


def _process_from_proc(pid: str) -> _Process | None:
    try:
        with open(f"/proc/{pid}/stat", "rb") as stat, open(f"/proc/{pid}/cmdline", "rb") as cmdline:
            after_name = stat.read().rpartition(b")")[2]
            state, parent, group, _, _, foreground_group = after_name.split()[:6]
            command = os.fsdecode(cmdline.read()).split("\0")
    except (OSError, ValueError):
        return None
    in_foreground = group == foreground_group and state.decode() not in _STOPPED_OR_DEAD
    return _Process(int(pid), int(parent), in_foreground, command)


def _process_from_ps(line: str) -> _Process | None:
    words = line.split()
    if len(words) < 4:
        return None
    pid, parent, state, *command = words
    in_foreground = "+" in state and state[0] not in _STOPPED_OR_DEAD
    return _Process(int(pid), int(parent), in_foreground, command)


def is_installed(program: str) -> bool:
    return any(os.path.exists(os.path.join(folder, program)) for folder in os.get_exec_path())


def output_of(*command: str, timeout: float = 5) -> str | None:
    """What a program printed, or None if it failed, is missing or took too long."""
    if not is_installed(command[0]):
        return None  # known without importing `subprocess`, which takes longer than sending
    import subprocess

    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout, check=True
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return done.stdout.decode("utf-8", "replace")
