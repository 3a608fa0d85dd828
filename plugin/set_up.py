"""Installs the plugin's copy of the program in an environment of its own: set_up.py ROOT DATA."""

import subprocess
import sys
import sysconfig
from pathlib import Path

_WAIT_SECONDS = 280
"""For another session that is setting it up. The hook has 300."""


def main(root: Path, data: Path) -> int:
    sys.path.insert(0, str(root))
    from mailbox_vault.core.lock import Lock

    data.mkdir(parents=True, exist_ok=True)
    stamp = data / "source"
    # A marketplace on this disk is used in place, so its path alone does not tell the version.
    changed = max(file.stat().st_mtime_ns for file in (root / "mailbox_vault").rglob("*.py"))
    source = f"{root} {changed}".encode(errors="replace")
    with Lock(str(data / "set-up.lock"), _WAIT_SECONDS):
        if is_usable(data) and stamp.exists() and stamp.read_bytes() == source:
            return 0
        log = data / "set-up.log"
        need = install(root, data, log)
        if need:
            print(f"mailbox could not set itself up, for which it needs {need}. See {log}")
            return 1
        stamp.write_bytes(source)
    return 0


def install(root: Path, data: Path, log: Path) -> str:
    """Install the program, and give what was missing for that, if anything."""
    with open(log, "wb") as output:

        def run(*command: str | Path) -> bool:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
            return done.returncode == 0

        if not is_usable(data) and not run(sys.executable, "-m", "venv", "--clear", data / "venv"):
            return "Python's venv module"
        # In a code page of Windows, pip would log an error for each path that it cannot write.
        pip = [program(data, "python"), "-Xutf8", "-Im", "pip", "install"]
        if not run(*pip, root):
            return "to reach PyPI"
        # Memory and mail work without the servers, whose libraries lack builds for some machines.
        run(*pip, "--only-binary", "cryptography,pydantic-core,rpds-py", f"{root}[server]")
    return ""


def is_usable(data: Path) -> bool:
    return program(data, "python").exists() and program(data, "mailbox").exists()


def program(data: Path, name: str) -> Path:
    folder = sysconfig.get_path("scripts", "venv", {"base": str(data / "venv")})
    return Path(folder, name + sysconfig.get_config_var("EXE"))


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
