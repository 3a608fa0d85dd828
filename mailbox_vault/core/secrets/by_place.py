"""Secrets that have no name, but a place that gives them away: in a URL or in a command."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mailbox_vault.core.secrets.values import Scan, Secret, is_key, may_be_password

# `://user:password@host`, where what follows the colon is not a port.
_URL_LOGIN = r"://([^\s:/@?#]{0,128}+)(?::(?!\d{1,5}[?#,;)])([^\s/]{1,256}))?@[\w\[]"
_WORD = r"[\"']?([^\s\"'`]{1,256}+)"  # the argument that is the secret
_OTHER_WORDS = r"(?:[^\n`&|;]{0,120}? )?"  # other arguments of the same command
_NO_PORTS = r"(?!\d++:\d)"  # `-p 3306:3306` is no password
_ECHO = rf"echo (?:-n )?{_WORD}[\"']? ?\| ?"
_IN_A_COMMAND = "password in a command"
# The kind, a lower-case literal that the text must hold, and a pattern whose group is the secret.
_PLACES = (
    (_IN_A_COMMAND, b"curl ",
     r"curl [^\n]{0,300}?(?:\\\n[^\n]{0,300}?){0,3}(?<= )(?:-[a-zA-Z]{0,4}u ?|--user[ =])"
     r"[\"']?[^\s:]{0,100}+:([^\s\"'`]{1,256}+)"),
    (_IN_A_COMMAND, b"mysql", rf"mysql[a-z]{{0,5}} {_OTHER_WORDS}-p{_NO_PORTS}{_WORD}"),
    (_IN_A_COMMAND, b" -p",
     rf"\b(?:sshpass|(?:az|docker|oc|podman|registry) login|mongo(?:sh|dump|restore)?(?= -))"
     rf" {_OTHER_WORDS}-p ?{_NO_PORTS}{_WORD}"),
    (_IN_A_COMMAND, b"sqlcmd ", rf"sqlcmd {_OTHER_WORDS}-P ?{_WORD}"),
    (_IN_A_COMMAND, b"redis-cli ", rf"redis-cli {_OTHER_WORDS}-a {_WORD}"),
    (_IN_A_COMMAND, b"secret set ", rf"secret set {_OTHER_WORDS}(?:-b|--body|--value)[ =]{_WORD}"),
    (_IN_A_COMMAND, b"sudo -s", rf"{_ECHO}sudo -S"),
    (_IN_A_COMMAND, b"--password-stdin", rf"{_ECHO}{_OTHER_WORDS}--password-stdin"),
    (_IN_A_COMMAND, b"identified by ", r"(?i)identified by [\"']([^\n\"']{1,256}+)"),
    ("password in a URL", b"@tcp(", r"(?<=\w):([^\s:@]{1,64}+)@tcp\("),
    ("session cookie", b"cookie:",
     r"(?i)cookie:[^\n]{0,300}?(?:sess\w{0,8}+|sid)=([\w%.+/=-]{20,}+)"),
    ("recovery phrase", b"mnemonic",
     r"(?i:mnemonic)[\"']? ?[=:] ?[\"']?((?:[a-z]{3,8}+ ){11,23}[a-z]{3,8}+)"),
)  # fmt: skip


def placed_secrets(scan: Scan) -> Iterator[Secret]:
    yield from _in_urls(scan)
    for kind, clue, pattern in _PLACES:
        if clue in scan.lowered:
            for match in re.finditer(pattern, scan.text):
                if may_be_password(match[1]):
                    yield Secret(*match.span(1), kind)


def _in_urls(scan: Scan) -> Iterator[Secret]:
    for at in scan.each(b"://"):
        authority = scan.lowered[at + len("://") : at + 400].partition(b"/")[0]
        if b"@" not in authority:
            continue
        match = re.compile(_URL_LOGIN).match(scan.text, at)
        if not match:
            continue
        user, password = match.groups()
        if len(user) >= 40 and is_key(user):  # Sentry's public key is shorter
            yield Secret(*match.span(1), "token in a URL")
        if password and password != user and may_be_password(password):
            yield Secret(*match.span(2), "password in a URL")
