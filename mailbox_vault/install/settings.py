"""A host's settings file, changed without disturbing what others keep in it."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, NoReturn

from mailbox_vault.core import jsonc, program
from mailbox_vault.core.encoding import decode
from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.files import read_bytes, write_atomically
from mailbox_vault.hosts.events import value_at
from mailbox_vault.hosts.hook_commands import SETTINGS_LINE


class Settings:
    """A file of plain JSON. Change `data`, directly or through the methods, and then `save`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = _read_as_saved(path)
        self.data = self._parse()

    def ensure_table(self, *keys: str) -> dict[str, Any]:
        """The object at these keys, made if it is missing."""
        found = self.data
        for depth, key in enumerate(keys):
            if found.get(key) is None:
                found[key] = {}
            found = found[key]
            if not isinstance(found, dict):
                self.refuse(f'"{".".join(keys[: depth + 1])}" is not an object')
        return found

    def ensure_list(self, *keys: str) -> list[Any]:
        """The list at these keys, made if it is missing."""
        parent = self.ensure_table(*keys[:-1])
        if parent.get(keys[-1]) is None:
            parent[keys[-1]] = []
        found = parent[keys[-1]]
        if not isinstance(found, list):
            self.refuse(f'"{".".join(keys)}" is not a list')
        return found

    def get(self, *keys: str) -> Any:
        """The value at these keys, or None."""
        return value_at(self.data, keys)

    def remove(self, *keys: str) -> None:
        """Remove a value, and each object that this leaves empty."""
        parent = self.get(*keys[:-1])
        del parent[keys[-1]]
        if not parent and len(keys) > 1:
            self.remove(*keys[:-1])

    def keep_only(self, kept: list[Any], *keys: str) -> None:
        """Replace a list by some of its items. It goes if this leaves it empty."""
        if kept:
            self.ensure_list(*keys)[:] = kept
        elif self.get(*keys):
            self.remove(*keys)

    def is_changed(self) -> bool:
        return self.data != self._parse()

    def save(self) -> None:
        """Write it with the layout and line ends that it had, or remove it if nothing is left."""
        text = self._render()
        if not text.strip() and not self.path.is_symlink():
            self.path.unlink(missing_ok=True)
            return
        if "\r\n" in self._text:
            text = re.sub(r"\r?\n", "\r\n", text)
        write_atomically(str(self.path), text.encode(errors="backslashreplace"))

    def refuse(self, why: str) -> NoReturn:
        """Raise the error that says why this file cannot be used."""
        raise InvalidError(
            f"cannot use {self.path}: {why}. Nothing was changed; correct it and try again."
        )

    def _render(self) -> str:
        """The text to save. It is empty if the file should go, which a link never does."""
        if not self.data and not self.path.is_symlink():
            return ""
        return json.dumps(self.data, ensure_ascii=False, indent=self._indent()) + "\n"

    def _indent(self) -> str:
        found = re.search(r'^([ \t]+)"', self._text, re.MULTILINE)
        return found[1] if found else "  "

    def _json_text(self) -> str:
        """The part of the file that is JSON."""
        return self._text

    def _parse(self) -> dict[str, Any]:
        text = self._json_text().rstrip() or "{}"
        try:
            data = json.loads(text, object_pairs_hook=self._refuse_repeated_keys)
        except json.JSONDecodeError as error:
            self.refuse(f"it is not plain JSON at {_place_and_cause(error)}")
        except (ValueError, RecursionError):
            self.refuse("it is not plain JSON")
        if not isinstance(data, dict):
            self.refuse("it does not hold a JSON object")
        return data

    def _refuse_repeated_keys(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        """Make an object of the pairs. Saving would drop all but the last value of a key."""
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                self.refuse(f'"{key}" is given twice in one object')
            found[key] = value
        return found


class CommentedSettings(Settings):
    """A file of JSON that may have comments, which are kept."""

    def _json_text(self) -> str:
        return jsonc.blank_comments(self._text)

    def _render(self) -> str:
        has_comments = self._json_text() != self._text
        if not has_comments:
            return super()._render()
        return jsonc.edit(self._text, self.data, self._indent())


class TomlSettings(Settings):
    """It keeps comments and layout, by a library that is slow to import."""

    def _parse(self) -> dict[str, Any]:
        import tomlkit
        from tomlkit.exceptions import TOMLKitError

        try:
            return tomlkit.parse(self._text)
        except TOMLKitError as error:
            self.refuse(f"it is not TOML ({error})")

    def _render(self) -> str:
        """The text with the ending that it had, because removing a table leaves a blank line."""
        import tomlkit

        ending = self._text[len(self._text.rstrip()) :] or "\n"
        return tomlkit.dumps(self.data).rstrip() + ending


class _TomlToRead(Settings):
    def _parse(self) -> dict[str, Any]:
        import tomllib

        try:
            return tomllib.loads(self._text)
        except tomllib.TOMLDecodeError as error:
            self.refuse(f"it is not TOML ({error})")


class ScriptSettings(Settings):
    """A script of ours, whose settings are one line of JSON in it."""

    def __init__(self, path: Path, source: Path) -> None:
        self._source = source
        super().__init__(path)

    def is_changed(self) -> bool:
        return self._render() != self._text

    def _json_text(self) -> str:
        found = re.search(SETTINGS_LINE, self._text)
        if found:
            return found[1]
        if self._text:
            self.refuse("it is another plugin of the same name")
        return ""

    def _render(self) -> str:
        if not self.data:
            return ""
        line = f"const SETTINGS = {json.dumps(self.data)}"
        script = self._source.read_text(encoding="utf-8")
        # Through a function, so that backslashes in the line are not taken for escapes.
        return re.sub(SETTINGS_LINE, lambda _: line, script)


def open_settings(path: Path, *, comments: bool, to_change: bool = True) -> Settings:
    """Read a file of TOML or JSON. `comments` says whether the JSON may have them."""
    if path.suffix == ".toml":
        return TomlSettings(path) if to_change else _TomlToRead(path)
    if comments:
        return CommentedSettings(path)
    return Settings(path)


def mentions_us(file: Path) -> bool:
    """Whether the file has our name in it. If not, it need not be parsed, or even be valid."""
    return file.is_file() and program.NAME in _read_as_saved(file)


def _place_and_cause(error: json.JSONDecodeError) -> str:
    """Say where JSON goes wrong and why. For the two usual slips, `json` names neither."""
    before = error.doc[: error.pos].rstrip()
    if before.endswith(",") and error.doc.startswith(("}", "]"), error.pos):
        error = json.JSONDecodeError("a comma after the last item", error.doc, len(before) - 1)
    elif error.doc.startswith(("//", "/*"), error.pos):
        error = json.JSONDecodeError("a comment", error.doc, error.pos)
    return f"line {error.lineno}, column {error.colno} ({error.msg.lower()})"


def _read_as_saved(path: Path) -> str:
    """The text with its own line ends; empty if there is no file."""
    try:
        return decode(read_bytes(str(path)), keep_line_ends=True)
    except FileNotFoundError:
        return ""
