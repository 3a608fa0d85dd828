import json

from tests.support import commit_all, git, made_up_token, mailbox_json, old_entry, put


def kinds(vault, **options):
    return [(problem.kind, problem.fixed) for problem in vault.doctor(**options)]


def test_a_sound_vault_passes_and_a_problem_comes_with_its_remedy(vault, mailbox, project):
    vault.write("scout", "Fine", pin=True)
    assert mailbox("doctor").stdout.startswith("No problems")
    put(project / ".gitignore", "ψ/\n")
    assert "Remove that rule" in mailbox("doctor", "--fix", status=1).stdout
    assert [p["kind"] for p in mailbox_json("doctor", status=1)] == ["ignored-by-git"]


def test_a_torn_entry_is_set_aside_and_its_neighbours_stay(vault, root):
    path = root / vault.write("scout", "Before", "whole").file
    with path.open("a") as file:
        file.write(
            "\n## Torn\n**Time**: 2026-04-13T03:45:00Z\n"
            '<!-- mailbox-vault {"v":1,"chars":99} -->\n\nhalf of'
        )
    vault.write("scout", "After", "whole")
    findings = vault.read("scout").findings
    assert kinds(vault, fix=True) == [("torn-entry", True)]
    assert vault.read("scout").findings == findings and kinds(vault) == []
    assert "half of" in (root / "set-aside.txt").read_text()


def test_a_secret_is_named_by_file_and_line_but_not_shown(mailbox, root):
    put(root / "scout/context.md", f"one\n{made_up_token()}")
    printed = mailbox("doctor", status=1).stdout
    assert "scout/context.md holds a secret: GitHub token on line 2" in printed
    assert made_up_token() not in printed


def test_replacing_orders_does_not_copy_a_secret_into_their_history(vault, root):
    put(root / "scout/standing-orders.md", f"Use {made_up_token()}")
    vault.orders("scout", "Use the token in the keychain.")
    assert kinds(vault) == []


def test_orders_over_budget_are_reported(vault):
    vault.orders("scout", "A rule.\n" * 2000)
    assert kinds(vault) == [("orders-too-long", False)]


def test_a_ledger_line_is_pointed_to_its_moved_finding(vault, root):
    found = vault.write("scout", "Pinned", pin=True)
    (root / found.file).rename(root / "scout/2026-01-01_findings.md")
    assert kinds(vault, fix=True) == [("dangling-ledger-line", True)]
    assert "(pinned) Pinned" in vault.load("scout") and kinds(vault) == []


def test_a_dangling_line_can_be_deleted_for_good(vault, root):
    path = put(root / "scout/2026-04-13_notes.md", "# Notes")
    vault.pin(vault.read("scout").findings[0].id)
    path.unlink()
    assert kinds(vault, fix=True) == [("dangling-ledger-line", False)]
    put(root / "ledger.jsonl", "")
    assert kinds(vault) == []


def test_a_damaged_ledger_is_tidied_and_a_newer_one_is_not_touched(vault, root):
    vault.write("scout", "Pinned", pin=True)
    ledger = root / "ledger.jsonl"
    line = ledger.read_text()
    put(ledger, f'<<<<<<< a\n{line}=======\n{{"v": 1, "op\n>>>>>>> b\n')
    assert kinds(vault, fix=True) == [("conflict", True), ("damaged-ledger-line", True)]
    assert ledger.read_text() == line
    newer = put(ledger, line + json.dumps({"v": 2}) + "\nunknown\n").read_text()
    assert kinds(vault, fix=True) == [("newer-format", False)] and ledger.read_text() == newer


def test_a_correction_that_the_ledger_lacks_is_recorded(vault, root, project):
    import shutil

    vault.write("scout", "Right", supersedes=vault.write("scout", "Wrong").id)
    (root / "ledger.jsonl").unlink()
    shutil.rmtree(project / ".git/mailbox-vault")
    assert kinds(vault, fix=True) == [("unrecorded-correction", True)]
    assert "Wrong" not in vault.load("scout")


def test_findings_stranded_in_a_worktree_are_brought_home(vault, tmp_path):
    file = vault.write("scout", "Home").file
    commit_all()
    git("worktree", "add", tmp_path / "tree")
    assert kinds(vault) == []
    own = tmp_path / "tree/ψ/memory/mailbox"
    put(own / file, (own / file).read_text() + old_entry("Stranded", "2026-04-13T03:45:00Z", "x"))
    put(own / "builder/audit_findings.md", "# Stranded report")
    assert kinds(vault, fix=True) == [("stranded", True)]
    assert len(vault.search("stranded")) == 2 and kinds(vault) == []


def test_fix_brings_back_what_git_took(vault):
    vault.write("scout", "Lost", pin=True)
    git("clean", "-fdx")
    assert kinds(vault, fix=True) == [("missing", True)]
    assert "(pinned) Lost" in vault.load("scout")


def test_a_damaged_mail_database_is_reported_and_costs_no_memory(vault, mailbox, root):
    vault.write("scout", "Kept")
    vault.mail.send("scout", "Hello")
    assert "unread: 1" in mailbox("list").stdout and "1 unread" in vault.load("scout")
    put(root / ".vault/mail/mail.db", b"junk" * 999)
    assert [p["kind"] for p in mailbox_json("doctor", status=1)] == ["unreadable"]
    assert "scout" in mailbox("list").stdout and "Kept" in mailbox("load", "scout").stdout


def test_the_command_also_checks_the_set_up(vault, mailbox, project):
    vault.write("scout", "Fine")
    (project / ".claude").mkdir()
    assert "mailbox init --for claude" in mailbox("doctor", status=1).stdout
    mailbox("install")
    mailbox("doctor")


def test_orders_rewritten_in_a_worktree_are_kept_in_the_history(vault, tmp_path):
    vault.orders("scout", "Home.")
    commit_all()
    git("worktree", "add", tmp_path / "tree")
    put(tmp_path / "tree/ψ/memory/mailbox/scout/standing-orders.md", "Stranded.")
    assert kinds(vault, fix=True) == [("stranded", True)]
    assert [version.text for version in vault.orders_history("scout")] == ["Stranded."]
    assert vault.orders("scout") == "Home."


def test_a_comment_that_an_edit_has_broken_is_named_until_it_is_mended(vault, mailbox, root):
    found = vault.write("scout", "The port is 8080", "See the log.")
    path = root / found.file
    sound = path.read_text()
    put(path, sound.replace('"by":"lead"', '"by":“ann”'))
    read = mailbox("read", "scout")
    assert "See the log." in read.stdout
    assert f"{found.file} (an entry's comment is damaged)" in read.stderr
    assert [hit.subject for hit in vault.search("port")] == ["The port is 8080"]
    assert "comment is not JSON (line 5)" in mailbox("doctor", status=1).stdout
    put(path, sound)
    assert [one.id for one in vault.read("scout").findings] == [found.id] and kinds(vault) == []
