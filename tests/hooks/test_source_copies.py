"""The copies of source files that labels need hold no secret, and can be dropped."""

import zlib

import pytest

from mailbox_vault.core.ids import short_hash
from mailbox_vault.memory.labels.file_versions import VersionCache
from tests.support import commit_all, made_up_token, put

TOKEN = made_up_token()
PASSWORD = "kT9" + "vq2LmZ8x"
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" + "BKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
KEY = "\n".join(["-----BEGIN PRIVATE" + " KEY-----", *[KEY_LINE] * 3, "-----END PRIVATE KEY-----"])
SETTINGS = f'''SIGNING = """{KEY}"""
API_TOKEN = "{TOKEN}"
DATABASE = "postgres://app:{PASSWORD}@db/app"
DB_PASSWORD = "{PASSWORD}"
RETRIES = 3
WORKERS = 8
'''


def copies(root):
    files = (root / ".vault/versions").iterdir()
    return {file.name: zlib.decompress(file.read_bytes()) for file in files if file.name != "notes"}


def holds_a_secret(content):
    return any(secret.encode() in content for secret in (TOKEN, PASSWORD, KEY_LINE))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_answer_that_names_a_file_leaves_no_copy_of_its_secrets(
    session, project, root, encoding
):
    put(project / "local_settings.py", SETTINGS.encode(encoding))
    session.answer("The number of retries is set in local_settings.py, and it is too low.")
    [copy] = copies(root).values()
    assert b"RETRIES = 3" in copy and not holds_a_secret(copy)


@pytest.mark.parametrize("copy", ["ours", "unmasked", "none"])
def test_labels_are_right_for_a_file_with_secrets(vault, project, root, copy):
    file = put(project / "local_settings.py", SETTINGS)
    commit_all()
    places = ["API_TOKEN in", "SIGNING in", "DATABASE in", "line 9 of", "line 10 of"]
    found = {place: vault.write("scout", f"See {place} local_settings.py") for place in places}
    [saved] = (root / ".vault/versions").iterdir()
    if copy == "unmasked":  # as an earlier release saved it
        saved.write_bytes(zlib.compress(SETTINGS.encode()))
    elif copy == "none":  # so that git gives it
        saved.unlink()

    def labelled_after(old, new):
        file.write_text(SETTINGS.replace(old, new))
        return [place for place in places if vault.show(found[place].id).labels]

    assert labelled_after("RETRIES = 3", "RETRIES = 4") == ["line 9 of"]
    assert labelled_after(TOKEN, TOKEN[:-1] + "x") == ["API_TOKEN in"]
    assert holds_a_secret(copies(root)[saved.name]) == (copy == "unmasked")


def test_drop_takes_the_copies_that_are_named_or_hold_a_secret_or_the_words(vault, root):
    cache = VersionCache(vault.location)
    cache.drop(["named"], lambda text: True)
    assert not root.exists()
    contents = {"named": "a = 1", "words": "zebra = 1", "other": "b = 1", "masked": SETTINGS}
    for name, content in contents.items():
        cache.save_copy(name, content.encode())
    put(root / ".vault/versions/unmasked", zlib.compress(SETTINGS.encode()))
    put(root / ".vault/versions/cut-short", zlib.compress(SETTINGS.encode())[:-5])
    cache.answer(("moved",), lambda: "zebra.py")

    cache.drop(["named", short_hash("missing")], lambda text: "zebra" in text)
    assert set(copies(root)) == {"other", "masked"}
    assert (root / ".vault/versions/notes").read_bytes() == b""
    assert cache.answer(("moved",), lambda: "anew") == "anew"
