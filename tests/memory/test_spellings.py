"""A file is the same in NFC and NFD, with either slash, and in any case if the disk says so."""

import os
import unicodedata

import pytest

from mailbox_vault import Vault
from tests.hooks.support import Session
from tests.support import commit_all, git, put

NFC = "src/café/menü.py"
NFD = unicodedata.normalize("NFD", NFC)
CODE = "def price():\n    return 1\n\n\ndef name():\n    return 'tea'\n"
TASK = "Decimals lose precision when saved, fix that"

either_form = pytest.mark.parametrize(("one", "other"), [(NFC, NFD), (NFD, NFC)], ids=["C", "D"])
on_windows = pytest.mark.skipif(os.name != "nt", reason="only Windows has drives")


@pytest.fixture
def ignores_case(tmp_path):
    put(tmp_path / "probe", "")
    return (tmp_path / "PROBE").exists()


@pytest.fixture
def new_session(project, root, tmp_path):
    root.mkdir(parents=True, exist_ok=True)
    started = []

    def start(folder=project):
        started.append(Session(folder, tmp_path / "transcripts"))
        return started[-1]

    yield start
    for session in started:
        session.kill()


def about(vault, file):
    return [found.subject for found in vault.search("", file=str(file))]


def labels(vault, found):
    return list(vault.show(found.id).labels)


def begun(session):
    """The session once it has its spawn block, which would hold the newest findings."""
    session.start()
    return session


def edit(session, path):
    return session.step("Edit", file_path=str(path))


@either_form
def test_a_file_in_one_form_recalls_a_finding_in_the_other(vault, project, new_session, one, other):
    session = begun(new_session())
    vault.write("scout", "Prices are in cents", f"See {one} for that.")
    assert about(vault, other) == about(vault, os.path.dirname(other)) == ["Prices are in cents"]
    told = session.step("Read", file_path=str(project / other))
    assert "Prices are in cents" in told
    assert os.path.normpath(other) in told


def test_another_case_is_the_same_file_only_where_the_disk_says_so(
    vault, project, new_session, ignores_case
):
    session = begun(new_session())
    vault.write("scout", "Tabs are needed", "See Tools/Makefile for that.")
    assert about(vault, "Tools/Makefile") == ["Tabs are needed"]
    for path in ("Tools/makefile", "tools", project.with_name("MY PROJECT") / "Tools"):
        assert bool(about(vault, path)) == ignores_case, path
    told = session.step("Read", file_path=str(project / "Tools/makefile"))
    assert ("Tabs are needed" in told) == ignores_case


def test_backslashes_part_folders_in_findings_and_searches(vault):
    vault.write("scout", "Logins expire", r"See src\auth\login.py and bin\deploy for that.")
    for path in ("src/auth/login.py", r"src\auth\login.py", r"src\auth", "bin/deploy"):
        assert about(vault, path) == ["Logins expire"], path


def test_the_projects_own_folder_may_be_in_either_form(tmp_path, monkeypatch):
    top, other = tmp_path / "café", tmp_path / "cafe\u0301"
    git("init", "-q", top)
    monkeypatch.chdir(top)
    vault = Vault()
    vault.write("scout", "Logins expire", f"See {other / 'src' / 'login.py'} for that.")
    assert about(vault, "src/login.py") == about(vault, other / "src") == ["Logins expire"]


@either_form
def test_labels_follow_the_code_of_a_file_that_is_named_in_the_other_form(
    vault, project, one, other
):
    path = put(project / one, CODE)
    found = vault.write("scout", "Prices are in cents", f"It is at {other}:2.")
    put(path, CODE.replace("tea", "coffee"))
    assert labels(vault, found) == []
    put(path, CODE.replace("1", "2"))
    [label] = labels(vault, found)
    assert unicodedata.normalize("NFC", label) == f"{NFC} changed since"


def test_a_file_that_this_disk_has_in_the_other_form_is_neither_gone_nor_moved(vault, project):
    path = put(project / NFC, CODE)
    found = vault.write("scout", "Prices are in cents", f"See `price` in {NFC}.")
    path.unlink()
    path.parent.rmdir()
    put(project / NFD, CODE)
    assert labels(vault, found) == []


def test_a_label_has_the_real_case_of_a_file(vault, project, ignores_case):
    path = put(project / "src/Menu.py", CODE)
    found = vault.write("scout", "Prices are in cents", "It is at SRC/menu.py:2.")
    put(path, CODE.replace("tea", "coffee"))
    assert labels(vault, found) == []
    put(path, CODE.replace("1", "2"))
    assert labels(vault, found) == (["src/Menu.py changed since"] if ignores_case else [])


def test_a_package_is_ones_own_in_any_spelling(project, monkeypatch, ignores_case):
    put(project / "café/package.json", "{}")
    monkeypatch.chdir(project / "café")
    found = Vault().write("scout", "Prices are in cents")
    monkeypatch.chdir(project)
    assert labels(Vault(), found) == ["in café"]
    (project / "café").rename(project / "cafe\u0301")
    monkeypatch.chdir(project / ("CAFE\u0301" if ignores_case else "cafe\u0301"))
    assert labels(Vault(), found) == []


def test_two_sessions_overlap_in_any_spelling_of_one_file(project, new_session, ignores_case):
    put(project / NFC, CODE)
    put(project / "Makefile", "all:\n")
    first = begun(new_session())
    second = begun(new_session(str(project).upper() if ignores_case else project))
    edit(first, project / NFC)
    edit(first, project / "Makefile")
    assert f"also edited {os.path.normpath(NFC)}, in this work tree" in edit(second, project / NFD)
    told = edit(second, project / "makefile")
    assert ("also edited Makefile, in this work tree" in told) == ignores_case
    assert bool(told) == ignores_case


def test_unfinished_work_is_found_and_named_as_on_the_disk(project, new_session, ignores_case):
    path = put(project / NFC, CODE)
    put(project / "Old.py", CODE)
    commit_all()
    git("checkout", "-q", "--detach")
    spell = str.upper if ignores_case else str
    session = begun(new_session(spell(str(project))))
    session.prompt(TASK)
    put(path, "changed\n")
    edit(session, spell(str(project / NFD)))
    (project / "Old.py").unlink()
    edit(session, spell(str(project / "Old.py")))
    session.end()
    git("commit", "--allow-empty", "-m", "other work")  # so that git is asked what is still open
    assert f"Edited: {NFC}, {spell('Old.py')}\n" in new_session().start()


def test_a_repository_below_the_project_gives_its_orders_once(project, new_session, ignores_case):
    if not ignores_case:
        pytest.skip("on this disk its folder has one spelling")
    git("init", "-q", project / "shop")
    Vault(project / "shop/ψ/memory/mailbox").orders("all", "Never run seed.sh.")
    session = begun(new_session())
    assert "seed.sh" in session.step("Read", file_path=str(project / "shop/a.py").upper())
    assert "seed.sh" not in session.step("Read", file_path=str(project / "shop/b.py"))


@on_windows
def test_a_full_path_counts_with_either_slash_and_either_case_of_its_drive(vault, project):
    path = put(project / "src/x.py", CODE)
    spellings = [str(path), path.as_posix(), path.drive.swapcase() + path.as_posix()[2:]]
    written = [vault.write("scout", f"Note {n}", f"See `{s}`.") for n, s in enumerate(spellings)]
    for spelled in spellings:
        assert sorted(about(vault, spelled)) == ["Note 0", "Note 1", "Note 2"]
    put(path, "changed\n")
    assert [labels(vault, found) for found in written] == [["src/x.py changed since"]] * 3


@on_windows
def test_a_file_on_another_drive_does_not_stop_recall(vault, project, new_session):
    put(project / "src/auth/login.py", CODE)
    session = begun(new_session())
    vault.write("scout", "Logins expire", "See src/auth/login.py for that.")
    session.fields["cwd"] = "Q:\\" if project.drive.upper() != "Q:" else "R:\\"
    told = session.step("Read", file_path=str(project / "src/auth/login.py"))
    assert f"Known about {project / 'src/auth/login.py'}:" in told and "Logins expire" in told
