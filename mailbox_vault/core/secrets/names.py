"""What a name says about its value. The less it says, the more the value has to show."""

from __future__ import annotations

from collections.abc import Iterator

from mailbox_vault.core.secrets.values import Scan, cases, word_set

PASSWORD = "password"
"""Any value is secret, unless it is code, a placeholder or a remark."""
PASS = "pass"
"""A password or a count of tests: the value has to look chosen."""
SECRET = "secret"
"""A word, a key or the name of a stored secret: the value has to look chosen or random."""
TOKEN = "token"
"""The value has to look random."""
KEY = "key"
"""Most keys are those of a map or a table: the value has to be more random than a digest."""

_CLUES = b"pass pw secret token key auth cred bearer login salt psk _pat".split()
_LONGEST_NAME = 80
# Words that may follow the telling one and change nothing, as in SECRET_KEY_BASE.
_ENDINGS = word_set("b base data dev hex live new old prod production staging string test v value")
# Words that make it a fact about the secret, as in API_KEY_ID.
_ABOUT = word_set(
    "account address algorithm arn checksum digest dir etag file fingerprint hash header host id "
    "identifier ids md mint name path prefix ref sha thumbprint type uri url user username version"
)
# Words beside which `pass` or `pw` means a password, as in DB_PASS.
_ACCOUNTS = word_set(
    "admin app auth basic database db ftp key keystore ldap login mail master mongo mysql pg "
    "postgres proxy rabbitmq redis require root smtp sql ssh store sudo user vpn wifi"
)
# Words that make a key a secret one, as in `signing_key`.
_SECRET_KEYS = word_set(
    "access account admin api app application auth cipher client consumer crypto decryption deploy "
    "encrypt encryption hmac jwt licence license master preshared private role secret service "
    "session shared sign signing storage subscription webhook write"
)
# Words that make a key or a token harmless, as in `public_key` and `page_token`.
_OPEN_KEYS = word_set(
    "anon cache continuation csrf cursor foreign gpg host idempotency lock next object page "
    "pagination partition primary pub public publishable row site sort sync"
)


def telling_names(scan: Scan) -> Iterator[tuple[int, int]]:
    """The span of each word that holds one of the clues. Of a very long word, only its end."""
    for clue in _CLUES:
        end = 0
        for at in scan.each(clue):
            if at >= end:
                end = scan.words.find(b" ", at)
                earliest = max(end - _LONGEST_NAME, 0)
                start = max(scan.words.rfind(b" ", earliest, end) + 1, earliest)
                yield start, end


def kind_of(name: str, before: str) -> str | None:
    """Which of the kinds above the name is of, given the text just before it; None if harmless."""
    is_setting = name.isupper()
    # The name may have begun a word earlier, as in `api.key` and `public key`.
    if before.endswith(".") or (before.endswith(" ") and name.lower() in ("key", "token")):
        previous_word = cases(before[:-1]).rfind(b" ") + 1
        name = before[previous_word:] + name
    words = _words(name)
    for count in range(len(words), 0, -1):
        kind = _kind_by_last_word(words[:count], is_setting, before)
        if kind is None:
            continue
        following = set(words[count:]) - _ENDINGS
        if not following:
            return kind
        if not is_setting or following & _ABOUT:
            return None
        # A setting such as DB_PASSWORD_REPLICA says less than DB_PASSWORD does.
        if kind == PASSWORD and _ACCOUNTS.intersection(words[:count]):
            return PASS
        return KEY
    return None


def _words(name: str) -> list[str]:
    """The name's words in lower case, split at marks, at digits and before a capital."""
    shape = cases(name)
    spaced = []
    for at, letter in enumerate(name):
        if shape[at] in b" 0":
            spaced.append(" ")
        elif shape[at - 1 : at + 1] == b"aA":
            spaced.append(" " + letter)
        else:
            spaced.append(letter)
    return "".join(spaced).lower().split()


def _kind_by_last_word(words: list[str], is_setting: bool, before: str) -> str | None:
    last = words[-1]
    others = set(words[:-1])
    if last.endswith(("password", "passwd", "passphrase")):
        return None if others & {"no", "ask"} else PASSWORD
    if last.endswith(("pass", "pwd", "pw")):
        if others & _ACCOUNTS or last.removesuffix("pass") in _ACCOUNTS:
            return PASSWORD
        if last == "pwd" and (before.endswith(";") or others):  # alone, it may be the folder
            return PASSWORD
        return PASS if last in ("pass", "pwd", "pw") else None
    if last.endswith("secret") or last == "psk" or (last == "key" and "secret" in others):
        return SECRET
    if len(words) > 1 and words[-2] in _OPEN_KEYS:
        return None
    last = last.removesuffix("s")
    is_longer_setting = is_setting and bool(others)
    if last.endswith("key"):
        if others & _SECRET_KEYS or last.removesuffix("key") in _SECRET_KEYS or is_longer_setting:
            return TOKEN
        return KEY if last == "key" else None
    if last.endswith(("token", "credential")) or last == "auth":
        return TOKEN
    if is_longer_setting and last in ("pat", "salt"):
        return TOKEN
    return None
