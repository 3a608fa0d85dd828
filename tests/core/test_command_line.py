import shlex

from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault.core import command_line
from mailbox_vault.hosts import hook_commands

WORD = st.text("aψ1 '‘’\"$`&;|{}@,-/\\:", max_size=6)


@given(st.booleans(), st.sampled_from(["/", "C:/"]), WORD, WORD.filter(bool), st.booleans())
def test_a_hook_is_read_back_as_it_was_written(monkeypatch, on_windows, root, folder, vault, warns):
    monkeypatch.setattr(command_line, "FOR_POWERSHELL", on_windows)
    program = f"{root}{folder}/mailbox"
    words = [program, "hook", "--host", "codex", "--from", "init", "--vault", vault]
    warning = '{"systemMessage": "Memory is off"}' if warns else ""
    line = hook_commands.for_shell(words, warning, only_if_set_up=True)
    for entry in ({"command": line}, {"command": program, "args": words[1:]}):
        hook = hook_commands.parse(entry)
        assert (hook.program, hook.origin, hook.vault) == ([program], "init", vault)
    assert not hook_commands.parse({"command": f"{line}; chime"}).is_ours


def test_what_an_earlier_release_wrote_on_windows_is_ours():
    line = r"'C:\venv\Scripts\python.exe' -Pm mailbox_vault hook --host claude 2>/dev/null || true"
    assert hook_commands.parse({"command": line}).program[0] == r"C:\venv\Scripts\python.exe"


@given(st.lists(WORD, max_size=3))
def test_a_stored_command_is_read_back_on_any_system(monkeypatch, words):
    for on_windows in (False, True):
        monkeypatch.setattr(command_line, "FOR_POWERSHELL", on_windows)
        assert command_line.typed_words(shlex.join(words)) == words


def test_a_typed_path_keeps_its_backslashes_on_windows(monkeypatch):
    monkeypatch.setattr(command_line, "FOR_POWERSHELL", True)
    typed = r'C:\tools\llm.exe -s "C:\my prompts\a.txt"'
    assert command_line.typed_words(typed) == [r"C:\tools\llm.exe", "-s", r"C:\my prompts\a.txt"]
