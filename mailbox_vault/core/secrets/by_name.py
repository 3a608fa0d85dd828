"""Secrets that a name gives away: the value of a setting, a flag or a header, or one in prose."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mailbox_vault.core.secrets.names import KEY, PASS, PASSWORD, TOKEN, kind_of, telling_names
from mailbox_vault.core.secrets.references import INSIDE_AN_ADDRESS, LOOKUP_TAG, PATH, VALUE_TAG
from mailbox_vault.core.secrets.values import (
    Scan,
    Secret,
    cases,
    is_key,
    looks_chosen,
    looks_like_commit,
    looks_random,
    looks_scrambled,
    may_be_password,
    word_set,
)

_A_KEY = "API key or token"
# Words that show a quoted value to be a message, as in "password is required".
_MESSAGE_WORDS = word_set(
    "a and are at be can cannot for in invalid is least must new no not of or password required "
    "see should the to too was your"
)
# Words that show the value after them to be an id.
_ID_WORDS = word_set(
    "commit digest fingerprint hash id public request sha sha1 sha256 sha512 trace"
)

# What stands between a name and its value.
_SIGN = (
    r"(?:\\?[\"']\]?|\*\*|`)?(?:"  # what closes the name
    r"(?:: ?&?(?i:str|string)| \([\w ]{1,24}\)| for \w{1,24}(?=:))?"  # a type, or whose it is
    r"[ \t]{0,24}(?:=>|:=|\?=|=(?!=)|:(?!:))(?:\*\*)?"  # an assignment
    r"(?:(?<==)\s{1,40}(?=[\"'])| [>|]-?\r?\n {1,24}|[ \t]{0,24})"  # perhaps onto the next line
    r"|,?\s{1,40}\"?value\"?[:=] ?|</name>\s{0,40}<value>"  # a pair of `name` and `value`
    r"|>"  # an XML element
    r"|(?:, ?|\()(?=[\"'])"  # an argument of a call
    r"|[ \t]{1,24}(?:is |was |to |\| {1,24})?)"  # a flag, prose or a table's cell
)
# A YAML tag between the sign and the value.
_TAG = rf"(?:(?<=[ \t])(?:(?P<lookup>{LOOKUP_TAG})|{VALUE_TAG}) {{1,24}})?"
_LONGEST_VALUE = 256  # where `_VALUE` stops
_VALUE = (
    r"(?:(?:[bru]|Secret\w{0,8}\(|Some\()?"  # a string's prefix or wrapper
    r"\\?(?P<quote>[\"'`])(?![,;)] |\))"  # a quote that opens, not one that closes
    r"(?P<quoted>(?:(?!(?P=quote))[^\n\\]){1,256}+)"
    r"|(?P<bare>[^\s\"'`,<]{1,256}+))"
)
_REST_OF_VALUE = r"[^\s\"'`;,<]*+"
_NEXT_SETTING = r"[&;][A-Za-z_]{1,40}=|\\n"
# A call, an index or an attribute: get_password(), env["PASSWORD"], self.password.
_CODE = r"[A-Za-z_][\w.:>-]*+[(\[].*|[A-Za-z_]++(?:(?:\??\.|::|->)[A-Za-z_]++)++!?"
# Names in code that have digits: Ed25519PrivateKey, form2.password, passwordSchemaV2.
_SYMBOL = (
    r"[\w.]*(?:Key|Token)[A-Za-z]*+|password[A-Za-z]*+\d?"
    r"|(?!.*\d{3})[a-z_][a-z0-9_]{2,15}+(?:\.[A-Za-z_]\w{1,15}+)++"
)
# What is said about passwords, and so stands where one could.
_REMARK = (
    r"\w+://.*"  # a link
    r"|[\w./-]+\.(?:py|[jt]sx?|go|rs|rb|java|php|md|ya?ml|toml|json|sh|env|txt)[:0-9-]*"  # a file
    r"|v?\d{1,4}(?:[.:/-]\d{1,4})+[a-z%]{0,2}|\d{1,8}(?:m?s|%)"  # a version, a range or a measure
    r"|#\d+|[a-z_]+=\d+|\w+\|None"  # an issue, a limit or a type
    r"|(?i:[bs]crypt|argon2|pbkdf2|scram-|(?:aes|sha|[hr]s)-?(?:128|256|512)|sha-?1|md5|base64"
    r"|utf-?8|oauth2|openid)[\w+/.-]*+"  # an algorithm or a standard
    r"|\d{4}-\d\d-\d\d.*|[A-Z]+-\d+|[Tt]est[A-Z_][A-Za-z][a-z]{2}.*"  # a date, a ticket or a test
)
# What follows `Authorization` or `Bearer`: perhaps a sign and a scheme, then the value.
_HEADER = r"(?:\\?[\"']?\]? ?[:=,] ?\\?[\"']?(?:[A-Za-z-]{3,12} )?| )([\w.~+/=:-]{16,}+)"
# What follows `login` and the like.
_LOGIN = (
    r"[:=*(]{1,3} ?[\"'`]?[\w.@+-]{2,64}+"  # a sign and the user
    r"(?::|`? / `?|[\"'], ?[\"'])"
    r"([^\s\"'`/:,]{7,64}+)(?![/:])"  # the password
)


def named_secrets(scan: Scan) -> Iterator[Secret]:
    done = 0
    for start, end in sorted(set(telling_names(scan))):
        if start < done:
            continue
        secret = _after_name(scan, start, end)
        if secret:
            done = secret.end
            yield secret


def _after_name(scan: Scan, start: int, end: int) -> Secret | None:
    """The secret that follows the name between `start` and `end`, if one does."""
    text = scan.text
    name = text[start:end]
    lowered = name.lower()
    after = text[end : end + 60]
    takes_words = name.startswith("--") or lowered.endswith("authorization")
    has_value = _may_have_value(after, takes_words=takes_words)
    if lowered.endswith(("authorization", "bearer")):
        return _in_header(text, end) if has_value else None

    is_login = lowered.endswith(("auth", "credentials", "creds", "login"))
    if is_login and after.startswith((":", "=", "*", '("', "('")):
        secret = _in_login(text, end)
        if secret:
            return secret

    has_long_word = b"w" * 12 in scan.words[end : end + 70]
    if not has_value and not has_long_word:
        return None
    before = text[max(start - 40, 0) : start].rpartition("\n")[2]
    kind = kind_of(name, before)
    if kind is None or _is_inside_a_reference(text, start, end):
        return None
    if has_value and (secret := _value_of(text, name, end, kind)):
        if kind != PASSWORD and _is_id(text[secret.start : secret.end], lowered, before.lower()):
            return None
        return secret
    if has_long_word and kind != PASS:
        return _key_nearby(text, end)
    return None


def _is_inside_a_reference(text: str, start: int, end: int) -> bool:
    """Whether the name and its colon belong to `${NAME:?message}` or to an AWS address."""
    if text.startswith(":?", end):
        return text.endswith("${", 0, start)
    if not text.endswith(":", 0, start) or not text.startswith(":", end):
        return False
    is_followed = bool(text[end + 1 : end + 2].strip())
    return is_followed and bool(re.search(INSIDE_AN_ADDRESS, text[max(start - 200, 0) : start]))


def _may_have_value(after: str, *, takes_words: bool) -> bool:
    """Whether the text after a name could be its value, judged without a pattern.

    In prose, a name is followed by a full stop or a plain word. A name that `takes_words`, such as
    a flag, may have a plain word for its value.
    """
    rest = after.lstrip("\\\"'`*]")
    if rest.startswith(("=", ":=", "?=", ">", "</name>")):
        return True
    if rest.startswith((",", "(")):
        return rest[1:].lstrip().startswith(("'", '"'))
    if not rest.startswith((":", " ", "\t", "\n")):
        return False
    words = rest.lstrip(":*").split(maxsplit=3)
    if words[:1] == ["for"] or rest.startswith(" ("):  # `password for bob: `, `key (staging): `
        return ": " in rest[:32]
    word = next((word for word in words if word not in ("is", "was", "to")), "").rstrip(".,:;()*")
    is_plain = word.isalpha() and word.lower() not in ("value", "str", "string")
    return takes_words or not is_plain or looks_random(word)


def _is_id(value: str, name: str, before: str) -> bool:
    """Whether the value is a commit, as in `Tests pass: 3f9a2c71`, or a GPG key's public id."""
    if looks_like_commit(value):
        return name in ("auth", "pass") or "commit " in before
    is_gpg_id = len(value) in (16, 40) and not value.strip("0123456789ABCDEF")
    return is_gpg_id and "signing" in before + name


def _in_header(text: str, at: int) -> Secret | None:
    match = re.compile(_HEADER, re.ASCII).match(text, at)
    if not match:
        return None
    value = match[1].rstrip(".:")
    if not is_key(value.replace(":", "")):
        return None
    return Secret(match.start(1), match.start(1) + len(value), "authorization header")


def _in_login(text: str, at: int) -> Secret | None:
    """The second half of `user:password`, `user / password` or `('user', 'password')`."""
    match = re.compile(_LOGIN).match(text, at)
    if not match:
        return None
    value = match[1].rstrip(".)")
    if not looks_chosen(value) or not may_be_password(value) or _is_remark(value):
        return None
    return Secret(match.start(1), match.start(1) + len(value), PASSWORD)


def _key_nearby(text: str, name_end: int) -> Secret | None:
    """A value within a few words of the name that can be nothing but a key, and needs no sign."""
    at = name_end
    for word in text[name_end : name_end + 60].split()[:6]:
        at = text.index(word, at) + len(word)
        start = at - len(word.lstrip("\"'`(*"))
        # The last of the words may have been cut short, so read it again from the text.
        following = text[start : start + 300].split(maxsplit=1)
        if not following:
            continue
        value = following[0].rstrip("\"'`).,;*")
        if _is_unmistakable_key(value) and _refers_to_name(gap=text[name_end:start].lower()):
            return Secret(start, start + len(value), _A_KEY)
    return None


def _is_unmistakable_key(value: str) -> bool:
    if not (24 <= len(value) < 290 and looks_scrambled(value) and is_key(value)):
        return False
    has_id_prefix = "_" in value[:9] or "-" in value[:9]
    is_bare = "." not in value and "=" not in value.rstrip("=") and not _is_code(value, "")
    return is_bare and not has_id_prefix


def _refers_to_name(gap: str) -> bool:
    """Whether a value after this gap is in the name's sentence, and is not called an id."""
    is_apart = ". " in gap or ("\n" in gap and ":\n" not in gap)
    return not is_apart and _ID_WORDS.isdisjoint(re.findall("[a-z0-9]+", gap))


def _value_of(text: str, name: str, at: int, kind: str) -> Secret | None:
    """The value that is given to the name which ends `at`, if it is a secret."""
    match = re.compile(f"(?P<sign>{_SIGN}){_TAG}{_VALUE}").match(text, at)
    if not match:
        return None
    if match["quote"]:
        start, end = match.span("quoted")
        value = match["quoted"]
    else:
        start, end = match.span("bare")
        value = re.split(_NEXT_SETTING, match["bare"], maxsplit=1)[0].rstrip(".;)]}>:")
    if match["lookup"] and re.fullmatch(PATH, value) and not is_key(value):
        return None  # `!secret db_pw`
    if kind == PASS and name.endswith("_PASS") and b"a" in cases(value):
        kind = PASSWORD  # GRAFANA_PASS=tiger, but NUM_PASS=1042
    if len(value) < 4 or not _is_secret(value, name, kind, match):
        return None
    if len(value) == _LONGEST_VALUE and (rest := re.compile(_REST_OF_VALUE).match(text, end)):
        value += rest[0]
    return Secret(start, start + len(value), PASSWORD if kind in (PASSWORD, PASS) else _A_KEY)


def _is_secret(value: str, name: str, kind: str, match: re.Match[str]) -> bool:
    """Whether the value shows as much as its name's kind demands. `match` has its sign too."""
    sign = match["sign"].strip("\\\"'*`]")
    is_flag = name.startswith("--") and sign in (" ", "=")
    is_assigned = is_flag or any(mark in sign for mark in ("=", ":", "value"))
    if not match["quote"] and _is_code(value, sign):
        return False
    if kind == KEY:
        is_url_parameter = match.string.endswith(("?key", "&key"), 0, match.start())
        is_likely = is_url_parameter or (looks_scrambled(value) and "." not in value[-5:])
        return len(value) >= 24 and is_likely and is_key(value)
    # After `password=` or `--password `, even what reads like a remark is the password.
    is_taken_literally = is_assigned and sign in ("=", " ") and kind == PASSWORD
    if not is_taken_literally and kind != TOKEN and _is_remark(value):
        return False
    if is_key(value):
        is_uuid = len(value) == 36 and value.count("-") == 4
        may_be_id_or_commit = is_uuid or (not is_assigned and value.islower())
        return not (name.lower() == "token" and may_be_id_or_commit)
    if kind == TOKEN or not may_be_password(value):
        return False
    if kind == PASSWORD and (is_assigned or sign == ">" or (name.isupper() and match["quote"])):
        is_code_span = match["quote"] == "`" and "_" in value
        if match["quote"] and not is_code_span:
            return _is_quoted_password(value, sign, match["quote"])
        return _is_bare_password(value, sign, match, is_flag)
    return (is_assigned or kind == PASSWORD) and looks_chosen(value)


def _is_code(value: str, sign: str) -> bool:
    if sign != "=" and re.fullmatch(_SYMBOL, value):
        return True
    return bool(re.fullmatch(_CODE, value)) and not looks_scrambled(value)


def _is_remark(value: str) -> bool:
    return bool(re.fullmatch(_REMARK, value))


def _is_quoted_password(value: str, sign: str, quote: str) -> bool:
    """Whether a string is a password, rather than a label, a message or a translation."""
    words = value.lower().rstrip(".!:").split()
    is_label = value.istitle() and value.isalpha() and "=" not in sign and quote != "`"
    is_message = len(words) > 1 and (value[0].isupper() or not _MESSAGE_WORDS.isdisjoint(words))
    is_translated = not value.isascii() and b"0" not in cases(value) and "=" not in sign
    return value == value.strip() and not (is_label or is_message or is_translated)


def _is_bare_password(value: str, sign: str, match: re.Match[str], is_flag: bool) -> bool:
    """Whether a value that is not a string is a password, rather than prose or a variable.

    `password: see the wiki` is prose and `password = given` is code; `password=given` is neither.
    """
    end = match.start("bare") + len(value)
    is_argument = not match["quote"] and match.string.startswith((",", ")"), end)
    if value.isidentifier() and is_argument and not looks_chosen(value):
        return False
    if sign == "=":
        return value.strip("-_?") != ""
    if is_flag and value.startswith("-"):
        return False
    is_variable = value.replace("_", "").isalpha() and ("=" in sign or "pass" in value.lower())
    return value.isascii() and not is_variable and not re.fullmatch(r"[A-Za-z /-]+[?!]?", value)
