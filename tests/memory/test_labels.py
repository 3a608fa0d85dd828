"""A finding is labelled when the code that it names has changed, and otherwise not."""

import re
import shutil

import pytest

from mailbox_vault.memory.labels.comparison import differs
from mailbox_vault.memory.labels.named_code import CodeNames
from mailbox_vault.memory.labels.source_code import SourceCode
from tests.support import commit_all, git, put

AUTH = '''TTL = 900


@cached(
    seconds=5,
)
def refresh(
    token,
):
    query = """
SELECT 1
"""
    return renew(token, query)


def logout(session):
    session.retry_limit = 3


class Store:
    def save(self):
        return "saved"

    def size(self):
        return 10
'''

DB = """class Database:
    def execute(self, sql):
        return self.conn.run(sql, EXECUTE)

    def drop(self):
        return DROP_ALL


class Table:
    def __init__(self):
        self.page_size = PAGE

    def table(self):
        return TABLE

    def drop(self):
        return DROP_ONE

    def delete_where(self, where):
        self.db.execute(self.quote_all(where), DELETE)

    def quote_all(self, where):
        return QUOTE
""" + "".join(
    f"""
    def other_{number}(self):
        with self.db.conn:
            self.db.execute(self.table(), OTHER_{number})
"""
    for number in range(6)
)
PLACES = [
    "EXECUTE",
    "DROP_ALL",
    "PAGE",
    "TABLE",
    "DROP_ONE",
    "DELETE",
    "QUOTE",
    "OTHER_0",
    "other_1",
]


@pytest.fixture
def auth(project):
    path = put(project / "src/auth.py", AUTH)
    commit_all()
    return path


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def labels(vault, found):
    return list(vault.show(found.id).labels)


def without_our_copies(root):
    """As in another clone, or for a finding that an earlier release wrote."""
    shutil.rmtree(root / ".vault" / "versions")


def is_labelled(text, source, old, new, file="auth.py"):
    assert old in source
    names = CodeNames(text, file, list(dict.fromkeys([file, *re.findall(r"\w+\.py", text)])))
    versions = (SourceCode(version.encode()) for version in (source, source.replace(old, new)))
    return differs(names, *versions)


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("`refresh` in auth.py renews", "renew(", "= 3"),
        ("refresh in auth.py is cached", "seconds", "900"),
        ("refresh() in auth.py", "SELECT 1", "saved"),
        ("TTL in auth.py", "900", "renew("),
        ("auth.py sets retry_limit", "= 3", "900"),
        ("`Store.save` in auth.py", "saved", "10"),
        ("`Store` in auth.py", "10", "= 3"),
        ("auth.py:16 ends the session", "= 3", "900"),
        ("`/home/a/src/auth.py:16` ends the session", "= 3", "900"),
        ("It ends. See src\\auth.py:16.", "= 3", "900"),
        ("lines 1-4 of auth.py", "900", "saved"),
    ],
)
def test_only_an_edit_of_what_is_named_counts(text, inside, outside):
    assert is_labelled(text, AUTH, inside, "other")
    assert not is_labelled(text, AUTH, outside, "other\n\n")


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("`delete_where()` in db.py is not inside `with self.db.conn:`", "DELETE"),
        ("`delete_where()` never uses `self.db.conn` (db.py)", "DELETE"),
        ("delete_where is lost\n\ndb.py passes it to `Database.execute()`.", "DELETE"),
        ("Rows come back\n\n`delete_where` in db.py returns the `Table`.", "DELETE"),
        ("`delete_where()` in db.py leaves the `Database` locked", "DELETE"),
        ("`delete_where()` in db.py empties the table", "DELETE"),
        ("`delete_where()` in db.py\n\nIt empties the\ntable, with\n`execute()`.", "DELETE"),
        ("`delete_where()` in db.py:\n```python\nself.db.execute(sql)\n```", "DELETE"),
        ("`delete_where()` in db.py fails\n\nThe cause is in `quote_all`.", "DELETE QUOTE"),
        ("`delete_where()` in db.py fails\n\nIt ignores `page_size`.", "DELETE PAGE"),
        ("`delete_where()` and `execute()` in db.py disagree", "DELETE EXECUTE"),
        ("db.py\n\n- `delete_where` is slow\n- `execute` never commits", "DELETE EXECUTE"),
        ("`Database.execute()` in db.py never commits", "EXECUTE"),
        ("`table.drop()` in db.py is slow", "DROP_ONE"),
        ("In db.py, `drop` of `Database` is slow", "DROP_ALL"),
        ("drop is slow\n\nUnlike `quote_all` in db.py.", "DROP_ALL DROP_ONE QUOTE"),
        ("The table method is slow\n\ndb.py then calls `execute()`.", "EXECUTE TABLE"),
        ("`Database` in db.py is not thread-safe", "EXECUTE DROP_ALL"),
        ("`main` in cli.py is slow\n\nThe cause is `quote_all` in db.py.", "QUOTE"),
        ("`main` in cli.py is slow\n\nIt takes page_size from db.py.", "PAGE"),
        ("`main` in cli.py drops the table\n\nSee also db.py.", ""),
        ("`main` in cli.py\n\n- db.py: has no tests", " ".join(PLACES)),
        ("`main` is read/write\n\nThat is up to db.py.", " ".join(PLACES)),
        ("`main` in cli.py repeats db.py", " ".join(PLACES)),
        ("Two layers\n\nKeep cli.py thin. The rest goes into db.py.", " ".join(PLACES)),
    ],
)
def test_what_is_named_in_passing_does_not_count(text, places):
    labelled = [place for place in PLACES if is_labelled(text, DB, place, "new", "db.py")]
    assert set(labelled) == set(places.split())


def test_a_finding_is_not_labelled_for_the_files_that_it_names_in_passing(vault, auth, project):
    settings = put(project / "settings.toml", "colour = true\ntimeout = 30\n")
    body = f"It takes its timeout from settings.toml. See {auth}:16."
    found = vault.write("scout", f"`logout` in {auth} hangs", body)
    edit(settings, "true", "false")
    edit(auth, "900", "600")
    assert labels(vault, found) == []
    edit(settings, "30", "60")
    assert labels(vault, found) == ["settings.toml changed since"]


@pytest.mark.parametrize(
    "source",
    [
        "func (a *Store) flush() {\n\tINSIDE\n}\nfunc (b *Log) flush() {\n\tOUTSIDE\n}",
        "impl<T> Sink for Store<T> {\n  fn flush() { INSIDE }\n}\nfn flush() { OUTSIDE }",
        "void Store::flush() {\n  INSIDE;\n}\nvoid Log::flush() {\n  OUTSIDE;\n}",
        "class Store {\n  flush<\n    T,\n  >(a: T) {\n    INSIDE\n  }\n  b = OUTSIDE\n}",
        "class Store {\n  #flush(): void {\n    INSIDE\n  }\n  b = OUTSIDE\n}",
    ],
)
def test_a_method_is_found_in_other_languages(source):
    assert is_labelled("`Store.flush` is slow", source, "INSIDE", "other")
    assert not is_labelled("`Store.flush` is slow", source, "OUTSIDE", "other")


@pytest.mark.parametrize("line", ["for record in chunk:", "the function is called by each test"])
def test_a_keyword_in_a_loop_or_in_prose_defines_nothing(line):
    assert is_labelled("auth.py is in order", f"{line}\nTTL = 900\n", "900", "600")


@pytest.mark.parametrize(
    "source",
    [
        "func (s *Store) flush(a int) error {\n\tq := `\nINSIDE\n`\n}\n\nfunc b() {\n\tOUTSIDE\n}",
        "static int\nflush(int a,\n      int b)\n{\n#if X\nfail:\n  INSIDE;\n}\nint OUTSIDE;",
        "export const flush = async (a) => {\n  INSIDE\n}\nflush(OUTSIDE)",
        "class A {\n  public List<B> flush() throws C {\n    INSIDE\n  }\n  int b = OUTSIDE;\n}",
        "pub(crate) fn flush<T>(a: T)\nwhere\n    T: B,\n{\n    INSIDE\n}\nfn b() { OUTSIDE }",
        "def self.flush\n  a\nrescue B\n  INSIDE\nend\nOUTSIDE",
        "flush() {\n  INSIDE\n}\nOUTSIDE",
    ],
)
def test_a_function_is_found_in_other_languages(source):
    assert is_labelled("flush is slow", source, "INSIDE", "other")
    assert not is_labelled("flush is slow", source, "OUTSIDE", "other")


def test_a_finding_that_names_only_the_file_goes_by_all_of_it(vault, auth):
    whole, narrow = (vault.write("scout", s) for s in ("auth.py is fine", "`logout` in auth.py"))
    edit(auth, "900", "600")
    assert labels(vault, whole) == ["src/auth.py changed since"] and labels(vault, narrow) == []
    edit(auth, "def logout", "def leave")
    assert labels(vault, narrow) == ["src/auth.py changed since"]


@pytest.mark.parametrize("state", ["committed", "committed later", "never committed", "ours"])
def test_the_version_that_a_finding_saw_comes_from_git_or_from_our_copy(vault, auth, root, state):
    if state != "committed":
        edit(auth, "10" if state == "never committed" else "= 3", "= 4")
    found = vault.write("scout", "`logout` in src/auth.py")
    if state == "committed later":
        commit_all()
    if state != "ours":
        without_our_copies(root)
    edit(auth, "900", "600")
    assert labels(vault, found) == []
    edit(auth, "retry_limit", "tries")
    assert labels(vault, found) == ["src/auth.py changed since"]


def test_what_has_been_worked_out_needs_no_git_again(vault, auth, root, monkeypatch):
    found = vault.write("scout", "`logout` in src/auth.py")
    without_our_copies(root)
    edit(auth, "900", "600")
    assert labels(vault, found) == []
    monkeypatch.setenv("PATH", "")
    edit(auth, "600", "300")
    assert labels(vault, found) == []


@pytest.mark.parametrize("by_git", [True, False])
def test_a_renamed_file_is_followed(vault, auth, project, by_git):
    found = vault.write("scout", "`logout` in src/auth.py")
    moved = project / "src/login.py"
    if by_git:
        git("mv", auth, moved)
    else:
        auth.rename(moved)
    edit(moved, "900", "600")
    assert labels(vault, found) == ["src/auth.py moved to src/login.py"]
    edit(moved, "= 3", "= 4")
    assert labels(vault, found)[1:] == ["src/login.py changed since"]
    moved.unlink()
    assert labels(vault, found) == ["src/auth.py gone"]


@pytest.mark.parametrize("how", ["--ff-only", "--no-ff", "--squash"])
def test_a_branch_is_no_longer_named_once_it_is_merged(vault, auth, how):
    git("switch", "-c", "feat")
    edit(auth, "900", "600")
    git("commit", "-am", "shorter")
    found = vault.write("scout", "TTL in src/auth.py")
    git("switch", "main")
    assert labels(vault, found) == ["on branch feat"]
    git("merge", how, "--no-edit", "feat")
    git("commit", "--allow-empty", "-m", "merged")
    assert labels(vault, found) == []


def test_a_default_branch_of_any_name_is_no_side_branch(vault, auth):
    git("branch", "-m", "develop")
    git("branch", "feat")
    git("commit", "--allow-empty", "-m", "more")
    found = vault.write("scout", "On develop")
    git("switch", "feat")
    assert labels(vault, found) == []


def test_a_file_outside_a_sparse_cone_is_not_gone(vault, auth):
    found = vault.write("scout", "TTL in src/auth.py")
    git("sparse-checkout", "set", "ψ")
    assert not auth.exists() and labels(vault, found) == []


def test_files_are_remembered_although_git_refuses_the_repository(vault, auth, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert not git("ls-files", check=False)
    found = vault.write("scout", "TTL in src/auth.py")
    edit(auth, "900", "600")
    assert labels(vault, found) == ["src/auth.py changed since"]


def test_each_part_goes_by_what_it_names(vault, auth):
    claims = ("`refresh` in src/auth.py renews.", "`logout` keeps trying.", "Nothing else.")
    found = vault.write("scout", "Report", "\n\n".join(c + " And so on." * 28 for c in claims))

    def labelled():
        return [bool(vault.show(f"{found.id}.{number}").labels) for number in (1, 2, 3)]

    edit(auth, "= 3", "= 4")
    assert labelled() == [False, True, False]
    edit(auth, "renew(", "extend(")
    assert labelled() == [True, True, False]
