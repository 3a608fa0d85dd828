"""The secret guard.

Every pattern starts at a literal or a word's first character and has bounded or possessive
repeats, so the time is linear in the text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from mailbox_vault.core.errors import SecretError

_START = r"(?<![A-Za-z0-9])"
_TOKENS = {
    "AWS access key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{30,}+|github_pat_\w{40,}+",
    "GitLab token": r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}+",
    "Anthropic key": r"sk-ant-[\w-]{20,}+",
    "OpenAI key": r"sk-(?:proj|svcacct|admin|or-v1)-[\w-]{20,}+|sk-[A-Za-z0-9]{32,}+",
    "Slack token": r"xox[abeprs]-[0-9][\w-]{15,}+|xapp-[0-9]-[\w-]{15,}+",
    "Slack webhook": r"hooks\.slack\.com/services/T\w{5,20}/B\w{5,20}/\w{20,}+",
    "Stripe key": r"[sr]k_(?:live|test)_[A-Za-z0-9]{20,}+|whsec_[A-Za-z0-9]{24,}+",
    "Google key": r"AIza[\w-]{35}|ya29\.[\w-]{30,}+|GOCSPX-[\w-]{24,}+",
    "npm token": r"npm_[A-Za-z0-9]{36}",
    "PyPI token": r"pypi-AgE[\w-]{40,}+",
    "Hugging Face token": r"hf_[A-Za-z0-9]{34,}+",
    "SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "DigitalOcean token": r"do[opr]_v1_[0-9a-f]{64}",
    "Groq key": r"gsk_[A-Za-z0-9]{48,}+",
    "Telegram bot token": r"(?:bot)?[0-9]{8,10}:AA[\w-]{33}",
    "JWT": r"(?<![_-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{10,}+",
}
_KINDS = list(_TOKENS)
# What ends in a word's character and yet parts words: a colour, `\n`, `%3D`, `${A:-`, italics.
_SEPARATOR = re.compile(r"\x1b\[[0-?]{0,64}[@-~]|\\[nrt]|%[0-9A-F]{2}|:-|(?<![\w.-])_|_(?=gh._)")
_TOKEN = re.compile(_START + "(?:" + "|".join(f"({p})" for p in _TOKENS.values()) + ")", re.ASCII)

_KEY_HEAD = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_LINE_BREAK = r"(?:\s|\\[rn]|[>\"',+#])"
_PRIVATE_KEY = re.compile(
    _KEY_HEAD
    + rf"(?:{_KEY_LINE_BREAK}{{1,40}}+[A-Za-z-]{{4,20}}: [^\n\\]{{0,100}}+){{0,4}}+"
    + rf"(?:{_KEY_LINE_BREAK}{{0,40}}+[A-Za-z0-9+/=]{{16,}}+)++"
    + rf"(?:(?:{_KEY_LINE_BREAK}{{0,40}}+[A-Za-z0-9+/=]{{1,15}}+){{0,2}}+"
    + rf"{_KEY_LINE_BREAK}{{0,40}}+-----END [A-Z0-9 ]{{0,50}}-----)?"
)
_URL_PASSWORD = re.compile(r"://[^\s:/@]{0,128}+:([^\s/]{1,256})@[\w\[]")
_AUTH_HEADER = re.compile(
    r"authorization[\"']?: ?[\"']?(?:bearer|basic|token) ([\w.~+/=-]{16,}+)", re.I | re.ASCII
)
_ASSIGNMENT = re.compile(
    r"(?P<name>pass(?:word|wd|phrase)|[_.-]pass|(?<=[a-z_;])pwd|secret|token"
    r"|(?:api|access|secret|account|private|signing)[_.-]?key)"
    r"(?:\\?[\"']|\*\*|`)?(?P<sign>[ \t]{0,8}(?:=>|:=|=|:)(?:\*\*)?[ \t]{0,8})"
    # The value is only looked at, because it may hold the next assignment.
    r"(?=\\?(?P<quote>[\"'`])(?P<quoted>[^\n\"'`\\]{1,256}+)|(?P<bare>[^\s\"'`;,]{1,256}+))",
    re.I | re.ASCII,
)

_PLACEHOLDER = re.compile(
    r"^[%<{\[(*=&~/\\]|^[$@](?!\w++[!#*^])|^\.\.?/|\.\.\.|…|\*\*\*"
    r"|xxx|example|placeholder|redacted|dummy|changeme"
    r"|change[_-]me|^(?:your|my|some|the|fake|test|sample)[_ -]?(?:db)?[_ -]?(?:pass|pw|secret|tok"
    r"|api|key|access)|^your|[_-]here$|^(?:pass(?:word|wd)?|pwd?|secret|token|value|none|null|nil"
    r"|true|false|yes|no|undefined|empty|unset|required|optional|hidden|masked|string|str)$",
    re.I,
)
_VARIABLE_NAME = re.compile(r"[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++")
_CODE = re.compile(r"[A-Za-z_][\w.:>-]*+[(\[].*|[A-Za-z_]++(?:(?:\.|::|->)[A-Za-z_]++)++")
_NEXT_PARAMETER = re.compile(r"&[A-Za-z_]{1,40}=")
_ARGUMENT = re.compile(r"[a-z_]{0,40}(?:password|passwd|pwd?)[0-9]?[,)]")
# What is said about passwords: where, how long, how hashed, since when.
_REMARK = re.compile(
    r"https?://.*|[\w./-]+\.(?:py|[jt]sx?|go|rs|rb|java|php|md|ya?ml|toml|json|sh|env)[:0-9-]*"
    r"|v?\d{1,4}(?:[.:-]\d{1,4})+[a-z%]{0,2}|\d{1,4}(?:m?s|%)|#\d+|[a-z_]+=\d+|\w+\|None"
    r"|(?:(?:[bs]crypt|argon2i?d?|pbkdf2|sha-?(?:1|256|512)|md5)/?)+"
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)


class Secret(NamedTuple):
    start: int
    end: int
    kind: str

    def line(self, text: str) -> int:
        return text.count("\n", 0, self.start) + 1


def find_secrets(text: str) -> list[Secret]:
    """Each secret's place in the text, in order and without overlaps."""
    found: list[Secret] = []
    for secret in sorted(_candidates(text), key=lambda s: (s.start, -s.end)):
        if not found or secret.start >= found[-1].end:
            found.append(secret)
        elif secret.end > found[-1].end:
            found[-1] = found[-1]._replace(end=secret.end)
    return found


def guard(text: str, what: str, *, redact: bool = False) -> str:
    """The text, if it is fit to store. With `redact`, secrets are masked instead of refused."""
    secrets = find_secrets(text)
    if secrets and not redact:
        first = secrets[0]
        raise SecretError(
            f"{what} holds a secret ({first.kind}, line {first.line(text)}), so nothing was "
            "stored. Say where the secret is kept instead, or use --redact to mask it."
        )
    parts, done = [], 0
    for secret in secrets:
        parts += [text[done : secret.start], "[REDACTED]"]
        done = secret.end
    return "".join(parts) + text[done:]


def _candidates(text: str) -> Iterator[Secret]:
    for match in _TOKEN.finditer(_SEPARATOR.sub(lambda found: " " * len(found[0]), text)):
        if len(set(match[0][-16:])) > 4 and "EXAMPLE" not in match[0]:
            yield Secret(*match.span(), _KINDS[(match.lastindex or 1) - 1])
    for match in _PRIVATE_KEY.finditer(text):
        yield Secret(*match.span(), "private key")
    for match in _URL_PASSWORD.finditer(text):
        if not _stands_for_a_value(match[1]):
            yield Secret(*match.span(1), "password in a URL")
    for match in _AUTH_HEADER.finditer(text):
        if _looks_random(match[1]) and not _stands_for_a_value(match[1]):
            yield Secret(*match.span(1), "authorization header")
    for match in _ASSIGNMENT.finditer(text):
        if secret := _assigned_secret(match):
            yield secret


def _assigned_secret(match: re.Match[str]) -> Secret | None:
    group = "quoted" if match["quote"] else "bare"
    value = match[group] if match["quote"] else match[group].rstrip(".)]}>:")
    if group == "bare" and "&" in value:
        value = _NEXT_PARAMETER.split(value, maxsplit=1)[0]
    if len(value) < 4 or _stands_for_a_value(value) or (group == "bare" and _CODE.fullmatch(value)):
        return None
    start = match.start(group)
    if group == "bare" and _ARGUMENT.match(match.string, start):
        return None
    if "pass" not in match["name"].lower() and match["name"].lower() != "pwd":
        # `token` and `key` name many things that are no secret, so the value has to look like one.
        is_key = len(value) >= 16 and _looks_random(value) and not _UUID.fullmatch(value)
        return Secret(start, start + len(value), "API key or token") if is_key else None
    if match["sign"] != "=" and _REMARK.fullmatch(value):
        return None
    # `password: see the wiki` is prose and `password = given` is code; `password=given` is not.
    literal = match["sign"] == "=" or (match["quote"] and value == value.strip())
    has_mixed_characters = value.isascii() and not re.fullmatch(r"[A-Za-z -]+", value)
    if literal or (group == "bare" and has_mixed_characters):
        return Secret(start, start + len(value), "password")
    return None


def _stands_for_a_value(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value) or _VARIABLE_NAME.fullmatch(value))


def _looks_random(value: str) -> bool:
    if not re.fullmatch(r"[\w.~+/=-]+", value, re.ASCII):
        return False
    changes = len(re.findall(r"[A-Za-z][0-9]|[0-9][A-Za-z]", value))
    return changes >= 2 or len(re.findall(r"[a-z][A-Z]", value)) * 5 > len(value)
