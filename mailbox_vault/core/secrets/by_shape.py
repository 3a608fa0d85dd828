"""Secrets that show what they are: providers' tokens, and private keys."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mailbox_vault.core.secrets.values import (
    Scan,
    Secret,
    cases,
    looks_like_commit,
    looks_random,
    looks_scrambled,
)

_LONG_RUN = b"w" * 20  # as `Scan.words` spells it
_ALNUM = "[A-Za-z0-9]"
_URL_SAFE = r"[\w-]"
_BASE64 = r"[\w+/=-]"
_HEX = "[0-9a-f]"
_DOTTED = r"[\w.-]"

# The kind, its prefixes, what follows them, and at least how many of that.
_SHAPES = (
    ("1Password key", "A3-", r"[A-Z0-9]{6}-[A-Z0-9-]", 29),
    ("1Password token", "ops_eyJ", _BASE64, 60),
    ("Adafruit key", "aio_", _ALNUM, 28),
    ("age key", "AGE-SECRET-KEY-1", "[A-Z0-9]", 58),
    ("Airtable token", "pat", rf"{_ALNUM}{{14}}\.{_HEX}", 64),
    ("Aiven password", "AVNS_", _URL_SAFE, 19),
    ("Alibaba access key", "LTAI", _ALNUM, 16),
    ("Anthropic key", "sk-ant-", _URL_SAFE, 20),
    ("Artifactory token", "AKCp cmVmdGtu", _ALNUM, 50),
    ("Atlassian token", "ATATT3 ATCTT3 ATBB", _BASE64, 28),
    ("AWS access key", "AKIA ASIA ABIA ACCA", r"(?=\w{16}\b)[A-Z0-9]", 16),
    ("AWS Bedrock key", "ABSK bedrock-api-key-", _BASE64, 100),
    ("AWS session token", "IQoJb3JpZ2lu FwoGZXIvYXdz", _BASE64, 100),
    ("Buildkite token", "bkua_ bkct_", _DOTTED, 40),
    ("Cerebras key", "csk-", _ALNUM, 48),
    ("CircleCI token", "CCIPAT_ CCIPRJ_", _URL_SAFE, 40),
    ("Clojars token", "CLOJARS_", _ALNUM, 60),
    ("Cloudflare key", "v1.0-", rf"{_HEX}{{24}}-{_HEX}", 146),
    ("crates.io token", "cio", rf"(?=\w{{32}}\b){_ALNUM}", 32),
    ("Databricks token", "dapi dose", _HEX, 32),
    ("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", _HEX, 64),
    ("Discord webhook", "discord.com/api/webhooks/", rf"\d{{17,20}}/{_URL_SAFE}", 60),
    ("Docker token", "dckr_pat_ dckr_oat_ SWMTKN-1-", _URL_SAFE, 27),
    ("Doppler token", "dp.pt. dp.st. dp.sa. dp.ct. dp.scim. dp.audit.", _DOTTED, 40),
    ("Dropbox token", "sl.", _DOTTED, 130),
    ("Dynatrace token", "dt0c01. dt0s16.", _DOTTED, 70),
    ("E2B key", "e2b_", _HEX, 40),
    ("EasyPost key", "EZAK EZTK", _ALNUM, 54),
    ("Facebook token", "EAA", rf"(?<![+/]EAA)(?=[A-Za-z0-9]++(?![+/=])){_ALNUM}", 100),
    ("Figma token", "figd_", _URL_SAFE, 38),
    ("Firecrawl key", "fc-", rf"(?=\w{{32}}\b){_HEX}", 32),
    ("Fireworks key", "fw_", rf"(?=[a-z]*+[A-Z0-9]){_ALNUM}", 24),
    ("Flutterwave key", "FLWSECK- FLWSECK_TEST-", _URL_SAFE, 32),
    ("Fly.io token", "fo1_ fm1r_ fm1a_ fm2_", _BASE64, 43),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", _ALNUM, 30),
    ("GitHub token", "github_pat_", r"\w", 40),
    ("GitLab token", "glpat- gldt- glrt- glptt- glcbt- gloas- glft- glagent-", _DOTTED, 20),
    ("GitLab token", "glsoat- glimt- glffct- GR1348941", _URL_SAFE, 20),
    ("Google key", "AIza", _URL_SAFE, 35),
    ("Google key", "ya29. GOCSPX- 1//0", _DOTTED, 24),
    ("Grafana token", "glsa_ glc_ eyJrIjoi", _BASE64, 32),
    ("Groq key", "gsk_", _ALNUM, 48),
    ("Heroku key", "HRKU-", _URL_SAFE, 36),
    ("HubSpot token", "pat-na1- pat-na2- pat-eu1-", _URL_SAFE, 36),
    ("Hugging Face token", "hf_ api_org_", _ALNUM, 34),
    ("Langfuse key", "sk-lf-", _URL_SAFE, 36),
    ("LangSmith key", "lsv2_pt_ lsv2_sk_", r"\w", 32),
    ("Linear key", "lin_api_ lin_oauth_", _ALNUM, 40),
    ("Mapbox token", "sk.eyJ", _DOTTED, 60),
    ("Neon key", "napi_", _ALNUM, 60),
    ("Netlify token", "nfp_ nfc_ nfo_", _ALNUM, 36),
    ("New Relic key", "NRAK- NRII- NRAA-", _URL_SAFE, 27),
    ("Notion token", "ntn_ secret_", _ALNUM, 43),
    ("npm token", "npm_", _ALNUM, 36),
    ("NuGet key", "oy2", "[a-z0-9]", 43),
    ("NVIDIA key", "nvapi-", _URL_SAFE, 60),
    ("OpenAI key", "sk-proj- sk-svcacct- sk-admin- sk-or-v1-", _URL_SAFE, 20),
    ("OpenAI key", "sk-", _ALNUM, 32),
    ("OpenShift token", "sha256~", _URL_SAFE, 43),
    ("Perplexity key", "pplx-", _ALNUM, 40),
    ("Pinecone key", "pcsk_", r"\w", 50),
    ("PlanetScale token", "pscale_tkn_ pscale_pw_ pscale_oauth_", _DOTTED, 32),
    ("Postman key", "PMAK-", _URL_SAFE, 59),
    # `-----BEGIN PRIVATE` in base64, plain and with RSA, EC or OPENSSH
    ("private key", "LS0tLS1CRUdJTiB", f"(?:QUklW|SU0EgUFJJ|FQyBQUklW|PUEVOU1NI){_BASE64}", 60),
    ("Pulumi token", "pul-", _HEX, 40),
    ("PyPI token", "pypi-AgE", _URL_SAFE, 40),
    ("ReadMe key", "rdme_", _ALNUM, 70),
    ("Render key", "rnd_", _ALNUM, 28),
    ("Replicate token", "r8_", _ALNUM, 37),
    ("Resend key", "re_", rf"{_ALNUM}{{8}}_{_ALNUM}", 24),
    ("RubyGems key", "rubygems_", _HEX, 48),
    ("SendGrid key", "SG.", rf"{_URL_SAFE}{{22}}\.{_URL_SAFE}", 43),
    ("Sentry token", "sntrys_ sntryu_ sntrya_ sntryi_", _BASE64, 60),
    ("Shopify token", "shpat_ shpca_ shppa_ shpss_", "[0-9A-Fa-f]", 32),
    ("Slack token", "xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-", rf"\d{_URL_SAFE}", 15),
    ("Slack webhook", "hooks.slack.com/", r"[a-z]{8,9}/T[\w/]", 32),
    ("SonarQube token", "squ_ sqp_ sqa_", _HEX, 40),
    ("Sourcegraph token", "sgp_", r"\w", 40),
    ("Square token", "sq0atp- sq0csp-", _URL_SAFE, 22),
    ("Square token", "EAAA", rf"(?={_URL_SAFE}{{60}}(?![\w+/=-])){_URL_SAFE}", 60),
    ("Stripe key", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_", _ALNUM, 20),
    ("Supabase key", "sbp_ sb_secret_", _URL_SAFE, 30),
    ("Tailscale key", "tskey-", _URL_SAFE, 30),
    ("Teams webhook", "IncomingWebhook/", r"[\w/-]", 60),
    ("Together key", "tgp_v1_", _URL_SAFE, 40),
    ("Twilio key", "SK", rf"(?=\w{{32}}\b){_HEX}", 32),
    ("Vault token", "hvs. hvb. hvr.", _URL_SAFE, 24),
    ("xAI key", "xai-", _ALNUM, 60),
)
# Shapes whose telling mark is not at the start: the kind, the mark and the pattern.
_MARKED = (
    ("Azure secret", "Q~", r"[\w~.]{3}\dQ~[\w~.-]{31,34}"),
    ("Azure key", "JQQJ9", r"[A-Za-z0-9]{52}JQQJ9[A-Za-z0-9]{27,}+"),
    ("Azure signature", "sig=", r"(?<=[?&]sig=)[\w%+/= ]{43,}+"),
    ("Discord token", ".", r"[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}+"),
    ("JWT", "eyJ", r"(?<!-)(?<![\w-]_)eyJ[\w-]{8,}+\.[\w-]{11,}+\.[\w-]{10,}+"),
    ("Mailchimp key", "-us", r"[0-9a-f]{32}-us\d\d?\b"),
    ("Telegram bot token", ":AA", r"(?:bot)?[0-9]{8,10}:AA[\w-]{33}"),
    ("Terraform token", ".atlasv1.", r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}+"),
)
# Most providers follow one custom: a short word or two, then a long random run.
_CUSTOMARY = (
    r"(?<![\w/+.-])"
    r"((?:(?:[a-z][a-z0-9]{0,11}|[A-Z][A-Z0-9]{1,11})[_.-]){1,3})"  # the prefix: `acme_live_`
    r"([\w-]{8,}+(?:\.[\w-]{16,}+)++|[\w-]{20,}+)"  # the value, with or without dots
    r"(?![+/]|\.[a-z]{1,5}\b)"  # not part of base64, a path or a file's name
    r"(?:\.[\w-]{6,}+)*+"
)
# What such a prefix says of its value.
_SECRET_PREFIX = r"key|secret|token|(?<![a-z])(?:api|live|pat|prod|sk|tok)[_.-]"
_PUBLIC_PREFIX = r"(?<![a-z])(?:cache|cs|id|phc|pk|pub[a-z]*|sha\d+|md5|hash|nonce|cursor)(?![a-z])"
# What ends in a word's character and yet parts words: a colour, `\n`, `%3D`, `${A:-`.
_SEPARATOR = r"\x1b\[[0-?]{0,64}[@-~]|\\[nrt]|%[0-9A-F]{2}|:-"

# What may stand between a key's lines once it is in a string, a quotation or a comment.
_KEY_LINE_BREAK = r"(?:\s|\\[rn]|[>\"',+#])"
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    # Headers such as `Proc-Type: 4,ENCRYPTED`.
    rf"(?:{_KEY_LINE_BREAK}{{1,40}}+[A-Za-z-]{{4,20}}: [^\n\\]{{0,100}}+){{0,4}}+"
    # The full lines of base64.
    rf"(?:{_KEY_LINE_BREAK}{{0,40}}+[A-Za-z0-9+/=]{{16,}}+)++"
    # A short last line, a checksum and the end, unless the key was cut off.
    rf"(?:(?:{_KEY_LINE_BREAK}{{0,40}}+[A-Za-z0-9+/=]{{1,15}}+){{0,2}}+"
    rf"{_KEY_LINE_BREAK}{{0,40}}+-----END [A-Z0-9 ]{{0,50}}-----)?"
)
_PREFIXES = [
    (prefix, kind, f"{rest}{{{least},}}+")
    for kind, prefixes, rest, least in _SHAPES
    for prefix in prefixes.split()
]


def shaped_secrets(scan: Scan) -> Iterator[Secret]:
    for offset, word in _random_words(scan):
        for found in _tokens(word):
            token = word[found.start : found.end].rstrip(".")
            is_placeholder = len(set(token[-24:])) <= 4 or "EXAMPLE" in token
            if not is_placeholder:
                start = offset + found.start
                yield Secret(start, start + len(token), found.kind)
    if b"-----begin " in scan.lowered:
        for match in re.finditer(_PRIVATE_KEY, scan.text):
            yield Secret(*match.span(), "private key")


def _random_words(scan: Scan) -> Iterator[tuple[int, str]]:
    """The stretches between spaces that could hold a token, each with its position.

    Such a stretch has a long run with more digits or capitals than a name has.
    """
    text = scan.text
    done = 0
    at = scan.words.find(_LONG_RUN)
    while at >= 0:
        end = scan.words.find(b" ", at)
        shape = cases(text[at:end])
        is_constant = b"a" not in shape and "_" in text[at:end]
        if shape.count(b"0") > 1 or (shape.count(b"A") * 7 > len(shape) and not is_constant):
            start = max(text.rfind(" ", done, at) + 1, done)
            end = text.find(" ", end)
            if end < 0:
                end = len(text)
            yield start, text[start:end]
            done = end
        at = scan.words.find(_LONG_RUN, end)


def _tokens(word: str) -> Iterator[Secret]:
    """The tokens in one stretch, with positions counted from its start."""
    if not word.strip("0123456789abcdef-`'\"()[],.:;*\n") and "fc-" not in word[:8]:
        return  # a commit or a UUID; only Firecrawl's keys have the same characters
    if any(mark in word for mark in ("\x1b", "\\", "%", ":-")):
        word = re.sub(_SEPARATOR, lambda found: " " * len(found[0]), word)
    known = [*_prefixed_tokens(word), *_marked_tokens(word)]
    yield from known
    if len(word) > 24 and looks_random(max(word.split("/"), key=len)[-48:]):
        known_ends = {token.end for token in known}
        yield from (token for token in _customary_tokens(word) if token.end not in known_ends)


def _prefixed_tokens(word: str) -> Iterator[Secret]:
    for prefix, kind, rest in _PREFIXES:
        if prefix not in word:
            continue
        literal = re.escape(prefix)
        for match in re.finditer(f"{literal}(?<![A-Za-z0-9]{literal}){rest}", word, re.ASCII):
            # Three or four letters also turn up by chance, inside base64.
            by_chance = prefix.isalnum() and word.endswith(("+", "/"), 0, match.start())
            if not by_chance or prefix in ("AIza", "AKIA"):
                yield Secret(*match.span(), kind)


def _marked_tokens(word: str) -> Iterator[Secret]:
    for kind, mark, pattern in _MARKED:
        is_weak_mark = mark == "."  # it takes two of them, and a random look
        if mark not in word or (is_weak_mark and word.count(".") < 2):
            continue
        for match in re.finditer(f"(?<![A-Za-z0-9]){pattern}", word, re.ASCII):
            if not is_weak_mark or looks_random(match[0]):
                yield Secret(*match.span(), kind)


def _customary_tokens(word: str) -> Iterator[Secret]:
    for match in re.finditer(_CUSTOMARY, word, re.ASCII):
        prefix = match[1].lower()
        value = match[2]
        if len(value) > 400 or re.search(_PUBLIC_PREFIX, prefix):
            continue
        says_secret = bool(re.search(_SECRET_PREFIX, prefix))
        if looks_scrambled(value):  # ids are as random, but shorter
            is_token = says_secret or len(value) >= 32 or len(match[0]) >= 40
        else:  # it may be a digest, so the prefix has to say more
            longest = max(re.split("[_.-]", value), key=len)
            is_tag = prefix.endswith("-") and looks_like_commit(value)
            is_token = says_secret and not is_tag and len(longest) >= 24 and looks_random(longest)
        if is_token:
            yield Secret(*match.span(), "API key or token")
