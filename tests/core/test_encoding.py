import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault.core.encoding import decode
from mailbox_vault.core.files import append, read_text
from mailbox_vault.core.text import clip, normalized, printable, utf16_length

TEXT = "## Café\nRésumé – naïve\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_saved_text_reads_the_same_in_any_encoding(codec, line_end):
    assert decode(TEXT.replace("\n", line_end).encode(codec)) == TEXT


def test_powershell_appending_to_a_utf8_file_leaves_both_parts_readable():
    assert decode(TEXT.encode() + "more ü\r\n".encode("utf-16-le")) == TEXT + "more ü\n"


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_appending_keeps_a_file_readable(tmp_path, codec):
    path = tmp_path / "file.md"
    path.write_bytes(TEXT.encode(codec))
    append(str(path), "\n## ฐานข้อมูล 缓存\nbody\n")
    assert read_text(str(path)) == TEXT + "\n## ฐานข้อมูล 缓存\nbody\n"


@given(st.binary())
def test_any_bytes_decode_to_text_that_can_be_stored(data):
    assert b"\r" not in decode(data).encode()


@given(st.text(), st.integers(0, 40))
def test_clipping_respects_the_limit_in_utf16_units(text, limit):
    assert utf16_length(clip(text, limit)) <= limit
    assert clip(text, utf16_length(text)) == text


def test_terminal_sequences_are_removed_whole():
    assert printable("a\x1b[31mb\x1b]0;title\x07c\x9b\u202ed\te") == "abcd\te"


def entry(body):
    return f"\n## Subject\n**Time**: 2026-04-13T03:45:00Z\n\n{body}\n\n---\n"


def powershell(text):
    return text.replace("\n", "\r\n").encode("utf-16-le")


@pytest.mark.parametrize("line", ["缓存上一个", "上", "一个", "😊 ok", "ฐานข้อมูล", "привет", "ok"])
def test_a_shell_and_powershell_can_take_turns_in_any_script(line):
    for added in (line + "\n", entry(line)):
        first, last = entry(line), entry("last")
        text = first + added + last
        assert decode(first.encode() + powershell(added) + last.encode()) == text
        assert decode(b"\xff\xfe" + powershell(first) + added.encode() + powershell(last)) == text
        assert decode(b"\xff\xfe" + powershell(first) + added.encode()) == first + added


def test_an_entry_after_utf16_that_lacks_its_last_line_end_is_readable():
    assert decode("## Typed\nby hand".encode("utf-16") + entry("é").encode()) == (
        "## Typed\nby hand" + entry("é")
    )


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
@given(st.text("a \n上一中文缓存😊ก") | st.text("a \n😊ਪਾ"))
def test_utf16_whose_bytes_look_like_line_feeds_is_read_exactly(codec, text):
    text = f"## {text}."
    assert decode(f"\ufeff{text}".encode(codec)) == text


def test_one_undecodable_byte_spoils_nothing_beside_it():
    assert printable("📬 ψ caf\udce9 \ud800") == "📬 ψ café \ufffd"


def test_long_text_is_normalized_like_short_text():
    assert normalized("cafe\u0301 " * 1000) == "café " * 1000
