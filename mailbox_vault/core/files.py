"""File reads and writes that leave either the old content or the new, whole and on disk."""

from __future__ import annotations

import errno
import os
import stat
import sys
import time

from mailbox_vault.core.encoding import decode, plain_lines, wide_codec
from mailbox_vault.core.errors import cannot_write

_DRAFT_SECONDS = 3600
_BINARY = getattr(os, "O_BINARY", 0)
_NO_WAITING = getattr(os, "O_NONBLOCK", 0)


def read_bytes(path: str) -> bytes:
    """A regular file's content. A pipe or device in its place is an error, not a hang."""
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _NO_WAITING)) as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", path)
        return file.read()


def read_text(path: str) -> str:
    """The file's text however it was saved, with `\\n` line ends; empty if there is no file."""
    try:
        return decode(read_bytes(path))
    except (FileNotFoundError, NotADirectoryError):
        return ""


def make_folder(path: str, mode: int = 0o777) -> None:
    if os.path.isdir(path):
        return
    parent = os.path.dirname(path)
    if parent != path:
        make_folder(parent)
    try:
        os.makedirs(path, mode, exist_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error
    sync_folder(parent)


def append(path: str, text: str) -> None:
    """Add text on a line of its own, in the file's encoding. The caller holds the vault's lock."""
    make_folder(os.path.dirname(path))
    try:
        with open(path, "a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            codec = (size % 2 == 0 and wide_codec(file.read(4))) or "utf-8"
            file.seek(max(size - 4, 0))
            end = file.read(4)
            if end and not end.endswith(("\n".encode(codec), b"\n\0")):
                text = "\n" + text
            try:
                _write_all(file.fileno(), text.encode(codec))
            except BaseException:
                file.truncate(size)
                if not size:
                    os.unlink(path)
                raise
    except OSError as error:
        raise cannot_write(path, error) from error
    if not size:
        sync_folder(os.path.dirname(path))


def write_atomically(path: str, content: str | bytes, mode: int | None = None) -> None:
    """Replace a file by rename. It keeps its permissions unless `mode` is given, and its link."""
    path = os.path.realpath(path)
    folder = os.path.dirname(path)
    make_folder(folder)
    data = content.encode() if isinstance(content, str) else content
    try:
        if mode is None and os.path.exists(path):
            mode = stat.S_IMODE(os.stat(path).st_mode)
        try:
            _replace(path, data, mode, _unseen_by_git(folder))
        except OSError:  # that place may be read-only, or on another file system
            _replace(path, data, mode, folder)
    except OSError as error:
        raise cannot_write(path, error) from error
    sync_folder(folder)


def _replace(path: str, data: bytes, mode: int | None, drafts: str) -> None:
    draft = os.path.join(drafts, f".{os.urandom(6).hex()}.tmp")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
    try:
        descriptor = os.open(draft, flags, 0o666 if mode is None else mode)
        try:
            _write_all(descriptor, data)
        finally:
            os.close(descriptor)
        if mode is not None:
            os.chmod(draft, mode)
        os.replace(draft, path)
    except BaseException:
        if os.path.exists(draft):  # Ctrl-C may come just after the rename
            os.unlink(draft)
        raise


def _unseen_by_git(folder: str) -> str:
    """A place for a draft, which a kill leaves behind: the vault's state or git's own folder."""
    above, below = folder, ""
    while above != below:
        for name, proof in ((".vault", ".gitignore"), (".git", "HEAD")):
            if os.path.exists(os.path.join(place := os.path.join(above, name), proof)):
                _remove_old_drafts(place)
                return place
        above, below = os.path.dirname(above), above
    return folder


def _remove_old_drafts(folder: str) -> None:
    for name in os.listdir(folder):
        if len(name) == len(".0123456789ab.tmp") and name[0] == "." and name.endswith(".tmp"):
            draft = os.path.join(folder, name)
            try:
                if time.time() - os.stat(draft).st_mtime > _DRAFT_SECONDS:
                    os.unlink(draft)
            except OSError:  # its writer has just renamed it
                pass


def sync_folder(path: str) -> None:
    """Make a new name in the folder survive a power cut, where the system allows it."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        pass


def _write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]
    _sync(descriptor)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # where fsync leaves the data in the drive's cache
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError:  # not every file system has it
            pass
    os.fsync(descriptor)


def as_text(data: bytes) -> str:
    """For text that will be saved again. Bytes of an unknown code page stay the bytes they are."""
    is_wide = b"\0" in data or wide_codec(data)
    return decode(data) if is_wide else plain_lines(data.decode(errors="surrogateescape"))


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
