import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import held_out_secrets as held_out
from benchmarks import made_up_secrets as made_up
from mailbox_vault import MailboxError
from mailbox_vault.core.secrets import find_secrets, guard
from tests.support import made_up_token, snapshot

NOISE = "aB3dE6gH9kL2nP5rS8"
KEY = "PRIVATE " + "KEY-----"
SECRETS = {
    "GitHub token": made_up_token(),
    "AWS access key": "AK" + "IA" + "Q7R2T5W8Y1B4D6F3",
    "Anthropic key": "sk-" + "ant-" + "api03-" + NOISE * 2,
    "Slack token": "xo" + "xb-" + "1234567890-" + NOISE,
    "JWT": ".".join(["ey" + "J" + NOISE, "ey" + "J" + NOISE, NOISE]),
    "private key": f"-----BEGIN RSA {KEY}\n{NOISE * 3}\n-----END RSA {KEY}",
    "password in a URL": "postgres://app:" + NOISE + "@db.internal/app",
    "password": "pass" + "word=" + NOISE,
}


@pytest.mark.parametrize("kind", SECRETS)
def test_a_secret_is_refused_by_kind_and_line_but_never_quoted(kind):
    with pytest.raises(MailboxError, match=rf"\({kind}, line 2\)") as refused:
        guard(f"first\nuse {SECRETS[kind]} here", "the body")
    assert SECRETS[kind][-12:] not in str(refused.value)


@pytest.mark.parametrize("kind", SECRETS)
def test_a_masked_text_passes_the_guard(kind):
    masked = guard(f"use {SECRETS[kind]} here", "the body", redact=True)
    assert "[REDACTED]" in masked and masked.endswith(" here") and NOISE not in masked
    assert not find_secrets(masked)


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "token=123e4567-e89b-12d3-a456-426614174000",
        "the variable is named API_TOKEN",
        "password=$DB_PASSWORD",
        "password=<your password>",
        "password = request.form['password']",
        "postgres://app:${PASSWORD}@db/app",
        "The password: see the wiki.",
        "reset_password: src/auth.py:42",
        "Reset password: https://app.test/reset",
        "Password: 8-64 characters",
        "password: argon2id",
        "password: str|None",
        "first-pass: 3.2s",
        "connect(user=user, password=db_password)",
    ],
)
def test_hashes_names_and_placeholders_pass(text):
    assert guard(text, "the body") == text


@pytest.mark.parametrize("before", ["Hi", "Hello there,"])
def test_a_password_in_backticks_is_found_whatever_stands_before_it(before):
    text = f"{before} pass" + "word: `super_secret`"
    assert guard(text, "the body", redact=True) == text.replace("super_secret", "[REDACTED]")


@pytest.mark.parametrize("before", ["x-", "TOKEN_"])
def test_a_token_joined_to_a_word_is_found(before):
    assert guard(before + made_up_token(), "the body", redact=True) == before + "[REDACTED]"


def test_every_way_in_is_guarded(vault, root):
    token = made_up_token()
    id = vault.write("scout", "Fine").id
    before = snapshot(root)
    for attempt in (
        lambda: vault.write("scout", token),
        lambda: vault.write("scout", "Subject", token),
        lambda: vault.write(token, "Subject"),
        lambda: vault.orders("scout", token),
        lambda: vault.orders("all", token, add=True),
        lambda: vault.context("scout", token),
        lambda: vault.archive("scout", token),
        lambda: vault.retract(id, token),
    ):
        with pytest.raises(MailboxError, match="GitHub token"):
            attempt()
    assert snapshot(root) == before


@pytest.mark.parametrize("before", ["\x1b[32m", "one\\n", "key%3D", "${GH:-", " _", "OLD_"])
def test_a_token_is_found_after_a_colour_or_an_escape(before):
    assert guard(before + made_up_token(), "the body", redact=True) == before + "[REDACTED]"


@pytest.mark.parametrize("value", ["@dm1n!2024", "$ecr3t!x", "super_secret", "12345678"])
def test_a_password_that_begins_like_a_variable_is_still_one(value):
    assert find_secrets("pass" + "word=" + value)


TAGGED = [
    "!secret db_pw",
    "!secret db_password2",
    "!vault |",
    "!env_var DB_PASSWORD",
    "!ENV ${DB_PASSWORD}",
    "!Ref Db2Password",
    "!GetAtt Db.Secret",
    "!Sub '{{resolve:secretsmanager:${Db}:SecretString:password}}'",
    "!Join ['', [a, b]]",
    "!include secrets/db.yaml",
    "`!secret db_pw`",
    "`pass show db`",
    "`cat /run/secrets/db`",
    "\n  secretKeyRef:\n    name: db\n    key: password",
]
ADDRESSES = [
    "${{ secrets.DB_PW }}",
    "{{ vault_db_password }}",
    "${DB_PW:?required}",
    "$(pass show db)",
    "%env(DB_PW)%",
    "op://vault/item/field",
    "vault:kv2/data/s3/prod#key2",
    "ref+awssecrets://prod/db2",
    "arn:aws:secretsmanager:us-east-1:123456789012:secret:prod/db-AbC1dE",
    "arn:aws:ssm:eu-west-1:123456789012:parameter/prod/db",
    "{{resolve:secretsmanager:prod/db:SecretString:password:AWSCURRENT}}",
    "projects/shop-1234/secrets/db-pw/versions/latest",
    "/var/run/secrets/k8s/s3Key",
    "secret/prod/db#password",
    "file:secrets/db.txt",
    "env:DB2_PASSWORD",
    "keyring:shop",
    ".env.local",
    "secretKeyRef",
    "os.environ['DB_PW']",
    "process.env.S3_PW2",
    "data.aws_ssm_parameter.db2.value",
]
CHOSEN = "Tr0ub" + "4dor&3"


@pytest.mark.parametrize("name", ["password", "api_key", "client_secret"])
def test_text_that_says_where_a_secret_is_passes(name):
    texts = [f"{name}: {reference}" for reference in TAGGED]
    for form in (f"{name}: @", f'{name} = "@"', f"{name.upper()}=@", f"--{name} @"):
        texts += [form.replace("@", address) for address in ADDRESSES]
    assert [text for text in texts if find_secrets(text)] == []


def test_a_reference_hides_no_secret_after_it():
    for reference in TAGGED + ADDRESSES:
        for gap in (" ", ", ", ";"):
            text = f"password: {reference}{gap}db_password={CHOSEN}"
            assert CHOSEN not in guard(text, "", redact=True), text


@pytest.mark.parametrize(
    "value",
    [
        *("!secret", "!secret1", "!Summer", "!Ref2024x", ".env2024", "secret/hunter2024"),
        *("vault:hunter2", f"env:{CHOSEN}", f"file:{NOISE}", f"vault:kv/{NOISE}/db"),
    ],
)
def test_a_password_that_looks_like_a_reference_is_still_one(value):
    assert guard(f"password: {value}\nnext", "", redact=True) == "password: [REDACTED]\nnext"


@pytest.mark.parametrize("tag", ["!!str", "!unsafe", "!Sub", "!secret", "!vault"])
@pytest.mark.parametrize("value", [CHOSEN, NOISE])
def test_a_password_after_a_tag_is_masked(tag, value):
    assert guard(f"password: {tag} {value}", "", redact=True) == f"password: {tag} [REDACTED]"


@pytest.mark.parametrize("name", ["pass" + "word", "api_" + "key"])
def test_a_secret_is_found_among_the_parameters_of_a_url(name):
    url = f"https://app.test/?token=none&{name}={{}}&page=2"
    assert guard(url.format(NOISE), "the body", redact=True) == url.format("[REDACTED]")


def test_secrets_of_each_usual_shape_and_place_are_masked():
    rare = ("sc_", "4b1d", "duffel_", "«d15»|", "s-s4t2", "sm_pat_")
    tokens = " ".join(token for token in made_up.TOKENS.split() if not token.startswith(rare))
    samples = made_up.samples(tokens, made_up.NAMED, each=1)
    masked = [(t, piece, guard(text, "", redact=True)) for t, text, piece in samples]
    assert [t for t, piece, text in masked if not made_up.is_gone(piece, text)] == []


def test_texts_that_only_look_like_secrets_pass():
    assert [
        t for t, text, _ in made_up.samples("", made_up.HARMLESS, 3) if find_secrets(text)
    ] == []


def test_a_second_set_is_masked_for_good_and_its_look_alikes_pass():
    masked = [(secret, guard(text, "", redact=True)) for _, text, secret in held_out.secrets()]
    assert [text for secret, text in masked if not made_up.is_gone(secret, text)] == []
    assert [text for _, text in masked if find_secrets(text)] == []
    assert [text for text in held_out.look_alikes() if find_secrets(text)] == []


@pytest.mark.parametrize(
    "around",
    [
        "Server=db;Pwd={};Encrypt=True",
        "export DB_PASSWORD={}; make test",
        'client.with_api_key("{}").timeout(30)',
        "Unseal Key 1: {}\nKey 2 is lost",
        "Cookie: theme=dark; sessionid={}; lang=en",
        "app:{}@tcp(db:3306)/shop",
    ],
)
def test_masking_takes_the_value_and_leaves_all_around_it(around):
    assert guard(around.format(NOISE * 2), "", redact=True) == around.format("[REDACTED]")


def test_an_unknown_providers_token_is_known_by_the_usual_form():
    assert guard(f"use acme_{NOISE * 2} now", "", redact=True) == "use [REDACTED] now"


def test_a_long_value_is_masked_to_its_end():
    assert guard(f"API_KEY={NOISE * 40} é", "", redact=True) == "API_KEY=[REDACTED] é"


@pytest.mark.parametrize(("redact", "maskable"), [(False, True), (None, False)])
def test_a_refusal_holds_what_was_found_and_promises_no_flag(redact, maskable):
    with pytest.raises(MailboxError) as refused:
        guard(f"é😀\n{made_up_token()}", "the reason", redact=redact)
    error = refused.value
    assert (error.what, error.kind, error.line) == ("the reason", "GitHub token", 2)
    assert error.maskable == maskable and "redact" not in str(error)


PIECES = ["pass", "word", "key", "token", "=", ": ", '"', "://", "@", " ", "\n", "--", NOISE, "İ"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_a_token_is_masked_whatever_comes_before_it(before):
    assert made_up_token() not in guard(f"{before} {made_up_token()}", "", redact=True)


def test_ordinary_text_compiles_no_pattern():
    text = (
        "Tests pass: the token refresh in src/auth.py passes the `key` to "
        "getUserAccountSettings(). See https://app.test/a and 9fceb02d0ae598e95dc970b74767f193."
    )
    program = (
        "import re, sys; re.purge(); from mailbox_vault.core.secrets import find_secrets;"
        "find_secrets(sys.argv[1]); print(len(re._cache))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, text]).strip() == b"0"
