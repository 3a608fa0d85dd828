"""File reads and writes that leave either the old content or the new, whole and on disk."""

from __future__ import annotations

import errno
import os
import stat
import time

from mailbox_vault.core import system
from mailbox_vault.core.encoding import decode, plain_lines, wide_codec
from mailbox_vault.core.errors import cannot_write

_ABANDONED_DRAFT_SECONDS = 3600


def read_bytes(path: str) -> bytes:
    """A regular file's content. A pipe or device in its place is an error, not a hang."""
    with open(path, "rb", buffering=0, opener=system.open_file) as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", path)
        return file.read()


def read_text(path: str) -> str:
    """The file's text however it was saved, with `\\n` line ends; empty if there is no file."""
    try:
        return decode(read_bytes(path))
    except (FileNotFoundError, NotADirectoryError):
        return ""


def as_text(data: bytes) -> str:
    """Decode a file that will be saved again: `as_bytes` restores bytes that are not UTF-8."""
    if b"\0" in data or wide_codec(data):
        return decode(data)
    return plain_lines(data.decode(errors="surrogateescape"))


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def make_folder(path: str, mode: int = 0o777) -> None:
    """Create the folder and any missing ones above it, so that they survive a power cut."""
    if os.path.isdir(path):
        return
    parent = os.path.dirname(path)
    if parent != path:
        make_folder(parent)
    try:
        os.makedirs(path, mode, exist_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error
    system.flush_folder(parent)


def append(path: str, text: str) -> None:
    """Add text on a line of its own, in the file's encoding. The caller holds the vault's lock."""
    make_folder(os.path.dirname(path))
    try:
        with open(path, "a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            codec = wide_codec(file.read(4))
            if codec is None or size % 2:  # at an odd size, 8-bit text has been appended before
                codec = "utf-8"
            file.seek(max(size - 4, 0))
            end = file.read(4)
            if end and not end.endswith(("\n".encode(codec), b"\n\0")):
                text = "\n" + text
            try:
                _write_all(file.fileno(), text.encode(codec))
            except BaseException:
                file.truncate(size)
                if not size:
                    file.close()  # Windows deletes no open file
                    os.unlink(path)
                raise
    except OSError as error:
        raise cannot_write(path, error) from error
    if not size:
        system.flush_folder(os.path.dirname(path))


def write_atomically(path: str, content: str | bytes, mode: int | None = None) -> None:
    """Replace a file by rename, following a link. It keeps its permissions, unless given `mode`."""
    path = os.path.realpath(path)
    folder = os.path.dirname(path)
    needs_private_folder = system.needs_private_folder(mode)
    make_folder(folder, 0o700 if needs_private_folder else 0o777)
    data = content.encode() if isinstance(content, str) else content
    try:
        if mode is None and os.path.exists(path):
            mode = stat.S_IMODE(os.stat(path).st_mode)
        try:
            _replace(path, data, mode, folder if needs_private_folder else _drafts_folder(folder))
        except OSError:  # that place may be read-only, or on another file system
            _replace(path, data, mode, folder)
    except OSError as error:
        raise cannot_write(path, error) from error
    system.flush_folder(folder)


def replace_unsynced(path: str, text: str) -> None:
    """Replace a file of our state quickly: a power cut may lose it. Hold a lock for the file."""
    draft = f"{path}.new"
    try:
        with open(draft, "w", encoding="utf-8", newline="") as file:
            file.write(text)
        system.replace(draft, path)
    except OSError as error:
        raise cannot_write(path, error) from error


def _replace(path: str, data: bytes, mode: int | None, drafts: str) -> None:
    draft = os.path.join(drafts, f".{os.urandom(6).hex()}.tmp")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    try:
        descriptor = system.open_file(draft, flags, 0o666 if mode is None else mode)
        try:
            _write_all(descriptor, data)
        finally:
            os.close(descriptor)
        if mode is not None:
            os.chmod(draft, mode)
        system.replace(draft, path)
    except BaseException:
        if os.path.exists(draft):  # Ctrl-C may come just after the rename
            os.unlink(draft)
        raise


def _drafts_folder(folder: str) -> str:
    """Find a place for drafts that git does not see, and clear it of abandoned ones.

    A killed writer leaves its draft behind. So drafts go into the vault's state folder or git's
    own folder, whichever is nearest above, and into `folder` only if there is neither.
    """
    current = folder
    while True:
        for name, proof in ((".vault", ".gitignore"), (".git", "HEAD")):
            drafts = os.path.join(current, name)
            if os.path.exists(os.path.join(drafts, proof)):
                _remove_old_drafts(drafts)
                return drafts
        parent = os.path.dirname(current)
        if parent == current:
            return folder
        current = parent


def _remove_old_drafts(folder: str) -> None:
    for name in os.listdir(folder):
        if len(name) == len(".0123456789ab.tmp") and name[0] == "." and name.endswith(".tmp"):
            draft = os.path.join(folder, name)
            try:
                if time.time() - os.stat(draft).st_mtime > _ABANDONED_DRAFT_SECONDS:
                    os.unlink(draft)
            except OSError:  # its writer has just renamed it
                pass


def _write_all(descriptor: int, data: bytes) -> None:
    """Write every byte, and wait until they are on the disk."""
    rest = memoryview(data)
    while rest:
        written = os.write(descriptor, rest)
        rest = rest[written:]
    system.flush(descriptor)
