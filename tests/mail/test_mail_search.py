import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import put


def found(mail, words, **filters):
    return [message.subject for message in mail.search(words, **filters)]


@pytest.fixture
def scout(as_, project):
    scout = as_("scout")
    scout.send("builder", "Port", "The preview listens on 8080.", labels=["infra"])
    scout.send("tester", "Report", "Tests listened to the preview", refs={"issue": "PAY-17"})
    scout.send(
        "all", "миграции", "ฐานข้อมูลล่ม 数据库迁移 Café", attachments=[put(project / "a.log", "")]
    )
    return scout


@pytest.mark.parametrize(
    ("words", "subjects"),
    [
        ("port", ["Port"]),
        ("LISTEN preview", ["Report", "Port"]),
        ('"preview listens"', ["Port"]),
        ("preview nowhere", []),
        ("infra", ["Port"]),
        ("PAY-17", ["Report"]),
        *((word, ["миграции"]) for word in ("миграц", "ข้อมูล", "迁移", "cafe", "a.log")),
    ],
)
def test_search_finds_the_newest_mail_with_every_word(scout, words, subjects):
    assert found(scout, words) == subjects


IDENTIFIERS = ["is_active", "isActive", "IS_ACTIVE", "IsActive"]


@pytest.mark.parametrize("written", IDENTIFIERS)
def test_identifier_is_found_in_any_spelling_in_mail_as_in_memory(as_, vault, written):
    scout = as_("scout")
    scout.send("builder", "Flag", f"Check {written} first")
    scout.send("builder", "Other", "It is not enabled")
    vault.write("scout", "Flag", f"Check {written} first")
    for words in (*IDENTIFIERS, "isactive", "active"):
        assert vault.search(words), words
        assert found(scout, words) == ["Flag"], words
    for words in IDENTIFIERS:
        assert found(scout, f'"check {words} first"') == ["Flag"], words


@pytest.mark.parametrize(
    ("written", "words", "is_found"),
    [
        ("the user is_active today", '"user is active today"', True),
        ("the user isActive today", '"user is active today"', True),
        ("the user is active today", "is_active", True),
        ("userIsActive", "is_active", True),
        ("user_is_active", "isActive", True),
        ("GitHub_token", "github", True),
        ("set is_active userId", '"is_active userid"', True),
        ("检查isActive标志", "is_active", True),
        ("数据库迁移 done", '"据库 迁移 done"', True),
        ("größeWert", "größe_wert", True),
        ("active is the user", "isActive", False),
        ("isActive then userId", '"is_active user_id"', False),
        ("isActive comes last", '"last isActive"', False),
    ],
)
def test_phrases_hold_in_and_around_identifiers(as_, written, words, is_found):
    scout = as_("scout")
    scout.send("builder", "Flag", written)
    assert bool(found(scout, words)) == is_found


def test_index_of_a_release_that_splits_no_identifiers_is_neither_used_nor_changed(as_, root):
    scout = as_("scout")
    sent = scout.send("builder", "Flag", "isActive")
    released = root / ".vault" / "mail" / "index.db"
    with closing(sqlite3.connect(released)) as index:
        index.executescript(f"""
            CREATE VIRTUAL TABLE words USING fts5 (text, content = '', columnsize = 0,
                tokenize = 'porter unicode61 remove_diacritics 2');
            CREATE TABLE last (seq INTEGER NOT NULL, id TEXT NOT NULL);
            INSERT INTO words (rowid, text) VALUES (1, 'Flag isActive');
            INSERT INTO last VALUES (1, '{sent.id}');
        """)
    before = released.read_bytes()
    scout.send("builder", "Later", "is_active")
    assert found(scout, "is_active") == ["Later", "Flag"]
    assert released.read_bytes() == before


def test_search_keeps_up_with_new_and_deleted_mail_and_takes_filters(scout):
    assert found(scout, "preview", agent="builder") == ["Port"]
    scout.delete(scout.search("report")[0].id)
    scout.send("builder", "Later", "preview")
    assert found(scout, "preview") == ["Later", "Port"]
    assert found(scout, "preview", limit=1) == ["Later"]
    assert found(scout, "preview", since=datetime.now(UTC) + timedelta(hours=1)) == []
    assert [m.subject for m in scout._board.search("preview", offset=1)] == ["Port"]


def test_pages_find_a_thread_once_by_words_names_or_an_id(scout, as_):
    def ids(words, **filters):
        return [message.id for message in scout._board.search(words, **filters)]

    ask = as_("auditor@s1").send("tester", "Coverage", type="ask")
    answer = as_("tester").reply(ask.id, f"About {ask.id[:8]}: 80%")
    as_("auditor@s1").check()
    assert ids("coverage") == ids("AUDITOR") == ids("auditor@s1 coverage") == [answer.id]
    for id in (ask.id, ask.id[:8], f"[{ask.id[:8]}]", ask.mail_id):
        assert ids(id) == [ask.id]
    assert ids("audit") == ids("builder coverage") == ids("coverage", only_waiting=True) == []
    assert len(ids("preview", only_waiting=True)) == 2
    assert len(ids("preview", agent="builder", only_waiting=True)) == 1
    assert found(scout, "auditor") == []  # the command looks only at the text


def test_index_that_is_damaged_or_of_another_database_is_made_again(scout, as_, root, tmp_path):
    index = put(root / ".vault" / "mail" / "index-2.db", "not a database" * 99)
    assert found(scout, "8080") == ["Port"]
    other = as_("lead", tmp_path / "other")
    other.send("lead", "Something else")
    shutil.copy(index, tmp_path / "other" / ".vault" / "mail")
    assert (found(other, "8080"), found(other, "else")) == ([], ["Something else"])


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.sampled_from('ab "“”*^:-+(){}\0\\ж数\ud800＂'), max_size=12))
def test_no_query_is_taken_for_syntax(scout, words):
    assert found(scout, f"NEAR {words} OR") == []
    assert scout._board.search(f"NEAR {words} OR") == []
