"""What an error blames, what counts as its cure, and which lint rules an output names."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault.core.shell import stages
from mailbox_vault.hosts.events import Command
from mailbox_vault.memory.work import cures
from mailbox_vault.memory.work.diagnosis import diagnose
from mailbox_vault.memory.work.lint import broken_rules
from tests.support import posix_only, put


def blamed(command, output, has_failed=True):
    found = diagnose(Command(command, output, has_failed=has_failed))
    return found and " ".join([*found.mistake.name, *found.mistake.words])


MISTAKES = [
    ("cat -A a.py", "cat: illegal option -- A", "cat -A"),
    ("grep -rnP x src", "grep: invalid option -- P", "grep -P"),
    ("date -d yesterday", "date: illegal option -- d", "date -d"),
    ("ls | xargs -0 grep needle -P", "grep: invalid option -- P", "grep -P"),
    ("find . -printf %p", "find: -printf: unknown primary or operator", "find -printf"),
    ("git -C app status --stat", "error: unknown option `stat'", "git status --stat"),
    ("gh pr diff 3 --stat", "unknown flag: --stat", "gh pr diff --stat"),
    ("gh pr list -z", "unknown shorthand flag: 'z' in -z", "gh pr list -z"),
    ("gh pr view --json a,merged", 'Unknown JSON field: "merged"', "gh pr view --json merged"),
    ("rg x --type tsx", "rg: unrecognized file type: tsx", "rg --type tsx"),
    ("go vet -x2", "flag provided but not defined: -x2", "go vet -x2"),
    ("cargo build --fast", "error: unexpected argument '--fast' found", "cargo build --fast"),
    (
        "pytest --timeout=3",
        "pytest: error: unrecognized arguments: --timeout=3",
        "pytest --timeout",
    ),
    ("curl --fast x", "curl: option --fast: is unknown", "curl --fast"),
    ("sed -i s/a/b/ a.py", 'sed: 1: "a.py": command a expects \\ followed by text', "sed -i"),
    ("sed -i s/a/b/ ./a", 'sed: 1: "./a": invalid command code .', "sed -i"),
    ("sed -i '' s/a/b/ a", "sed: can't read s/a/b/: No such file or directory", "sed -i ''"),
    ("npm run types", 'npm error Missing script: "types"', "npm run types"),
    ("yarn types", 'error Command "types" not found.', "yarn types"),
    ("make test", "make: *** No rule to make target 'test'.  Stop.", "make test"),
    ("git brnch", "git: 'brnch' is not a git command. See 'git --help'.", "git brnch"),
    ("uv run black .", "error: Failed to spawn: `black`", "uv run black"),
    ("python3 -m black .", "/usr/bin/python3: No module named black", "python3 -m black"),
    ("python3 -c 'import yaml'", "ModuleNotFoundError: No module named 'yaml'", "python3 yaml"),
    ("pip3 install x", "error: externally-managed-environment", "pip3 install"),
    ("cd app && python a.py", "/bin/bash: line 1: python: command not found", "python"),
    ("timeout 5 make", "(eval):1: command not found: timeout", "timeout"),
    ("tree", "sh: 1: tree: not found", "tree"),
    ("./run.sh", "zsh:1: permission denied: ./run.sh", "./run.sh"),
    ("source env/up", "bash: line 1: env/up: No such file or directory", "env/up"),
    ("gh api a/12/b", "gh: Not Found (HTTP 404)", "gh api a/N/b"),
    ("git diff main", "fatal: ambiguous argument 'main': unknown revision", "git diff main"),
    ("head a", "\x1b[31;1mhead: \x1b[31;1mThe term 'head' is not recognized as a name", "head"),
    (
        "ls -la",
        "Get-ChildItem: A parameter cannot be found that matches parameter name 'la'.",
        "ls -la",
    ),
    ("cd a && b", "The token '&&' is not a valid statement separator in this version.", "&&"),
]


@pytest.mark.parametrize(("command", "output", "expected"), MISTAKES)
def test_an_error_blames_its_word_also_behind_a_pipe(command, output, expected):
    assert blamed(command, output) == expected
    assert blamed(f"{command} 2>&1 | tail", f"before\r\n{output}\r\n", has_failed=False) == expected


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest", "E   ModuleNotFoundError: No module named 'app'\n1 error"),
        ("python -m pytest", "ModuleNotFoundError: No module named 'app'"),
        ("make", "make: *** [Makefile:2: all] Error 1"),
        ("cargo build", "error[E0425]: cannot find value `build` in this scope"),
        ("go build ./...", "./main.go:4:2: undefined: build"),
        ("npx tsc", "a.ts(1,1): error TS2304: Cannot find name 'tsc'."),
        ("cat log.txt", "cat: illegal option -- A"),
        ("grep -rn --color unknown .", 'a.go:3: return errors.New("unknown flag --color")'),
        ("bash build.sh", "bash: build.sh: No such file or directory"),
        ("bash build.sh", "build.sh: line 3: protoc: command not found"),
        ("cd app", "bash: line 1: cd: app: No such file or directory"),
        ("cat a.json", "cat: a.json: No such file or directory"),
        ("git add a.py", "fatal: pathspec 'a.py' did not match any files"),
        ("jq '.a | b' x", "jq: error: b/0 is not defined at <top-level>, line 1:"),
    ],
)
def test_a_failing_test_a_compile_a_missing_file_and_a_printed_error_are_no_mistakes(
    command, output
):
    assert blamed(command, output) is None


@posix_only("what sh and its programs print")
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("ls --no-such-flag", "ls --no-such-flag"),
        ("no-such-program x | cat", "no-such-program"),
        ("git no-such-verb", "git no-such-verb"),
        (f"{sys.executable} -m no_such_module", f"{sys.executable} -m no_such_module"),
    ],
)
def test_real_programs_are_understood(command, expected):
    done = subprocess.run(["sh", "-c", command], capture_output=True, text=True)
    assert blamed(command, done.stderr, has_failed=bool(done.returncode)) == expected


NOT_FOUND = "bash: pytest: command not found"


@pytest.mark.parametrize(
    ("failed", "output", "later", "expected"),
    [
        ("cat -A a", "cat: illegal option -- A", "cat -vet a", "`cat -vet`"),
        ("cat -A a", "cat: illegal option -- A", "cat -n b", ""),
        ("cat -A a", "cat: illegal option -- A", "cat a", ""),
        ("cat -A a", "cat: illegal option -- A", "cat -n a", ""),
        ("grep -P x+ a", "grep: invalid option -- P", "grep -n def a", ""),
        ("grep -nP x+ a", "grep: invalid option -- P", "grep -nE 'xx*' a", "`grep -nE`"),
        ("date -d yesterday", "date: illegal option -- d", "date -v-1d", "`date -v-1d`"),
        ("sed -i s/a/b/ a", 'sed: 1: "a": invalid command code .', "sed -n 1,9p a", ""),
        ("pytest --cov=a", "error: unrecognized arguments: --cov=a", "pytest", "leaving it out"),
        ("pip install x", "error: externally-managed-environment", "uv add x", "`uv add`"),
        ("a && b", "The token '&&' is not a valid statement separator", "a; b", "`;`"),
        ("go test", "go: cannot find main module", "cd api && go test", "`cd api && go test`"),
        (
            "npm run typecheck",
            "Missing script: typecheck",
            "npm run check:types",
            "`npm run check:types`",
        ),
        ("npm run test:e2e", "Missing script: test:e2e", "npm run test", ""),
        ("ls | cat -A", "cat: illegal option -- A", "ls | od -c", "`od -c`"),
        ("ls | cat -A", "cat: illegal option -- A", "ls | head", ""),
        ("ls | cat -A", "cat: illegal option -- A", "cat -n README", ""),
        ("rg x --type tsx", "rg: unrecognized file type: tsx", "rg x --type ts", "`rg --type ts`"),
        ("lint --a --all x", "unknown flag: --all", "lint --other x", ""),
        (
            "sed -i s/a/b/ ./a",
            'sed: 1: "./a": invalid command code .',
            "sed -i '' s/a/b/ ./a",
            "`sed -i ''`",
        ),
        ("pytest -q", NOT_FOUND, "uv run pytest tests", "`uv run pytest`"),
        ("pytest -q", NOT_FOUND, ".venv/bin/pytest -q", "`.venv/bin/pytest`"),
        (
            "pytest -q",
            NOT_FOUND,
            ". .venv/bin/activate && pytest",
            "`. .venv/bin/activate && pytest`",
        ),
        ("pytest -q", NOT_FOUND, "which pytest; ls .venv/bin/pytest", ""),
        ("pytest -q", NOT_FOUND, "pip install pytest", ""),
        ("pytest -q", NOT_FOUND, "uv add --dev pytest", ""),
        ("pytest -q", NOT_FOUND, "python3 -m pip install pytest", ""),
        ("pytest -q", NOT_FOUND, "uv run pip show pytest", ""),
        ("pytest a.py", NOT_FOUND, "cat a.py", ""),
        ("pytest -q", NOT_FOUND, "uv run pytest 2>/dev/null | tail", ""),
        ("python a.py", "zsh: command not found: python", "python3 a.py", "`python3`"),
        ("timeout 5 make", "zsh: command not found: timeout", "make", "leaving it out"),
        ("timeout 5 make", "zsh: command not found: timeout", "gtimeout 5 make", "`gtimeout`"),
        (
            "npm run types",
            'Missing script: "types"',
            "npm run check:types",
            "`npm run check:types`",
        ),
        ("npm run types", 'Missing script: "types"', "npm run build", ""),
        (
            "git push",
            "fatal: The branch has no upstream",
            "git push -u origin HEAD",
            "`git push -u origin HEAD`",
        ),
        ("gh api a/1/b/2", "gh: Not Found (HTTP 404)", "gh api a/b/2", "`gh api a/b/N`"),
        ("gh api a/1/b/2", "gh: Not Found (HTTP 404)", "gh api a/1/c", ""),
        (
            "grep x --include=*.c",
            "zsh: no matches found: --include=*.c",
            "grep x --include='*.c'",
            "quoting it for `grep`",
        ),
    ],
)
def test_only_what_took_its_place_is_a_cure(failed, output, later, expected):
    found = diagnose(Command(failed, output, has_failed=True))
    command = Command(later, "", has_failed=False)
    assert cures.cure(found.mistake, failed, found.stage, command) == expected
    assert not cures.disproves(command, found.mistake)
    assert cures.disproves(Command(failed, "", has_failed=False), found.mistake) or "*" in failed


def test_a_command_line_is_read_as_its_stages():
    line = (
        "A=1 timeout 5 git commit -m 'a; b' <<'EOF' 2>&1 | tail # c\nrm x\nEOF\nif ls; then pwd; fi"
    )
    first, *others = stages(line)
    assert (first.settings, first.wrappers) == (["A=1"], ["timeout", "5"])
    assert first.words == ["git", "commit", "-m", "a; b"] and "2>&1" in first.redirections
    assert [stage.words for stage in others] == [["tail"], ["ls"], ["pwd"]]


PIECES = [*"'\"\\|&;()<>#$=-\n ", "<<", "git", "-C", "-m", "python", "timeout", "cat", "-A", "ψ"]
commands = st.lists(st.sampled_from(PIECES + [row[0] for row in MISTAKES])).map("".join)


@given(commands, st.sampled_from([row[1] for row in MISTAKES]), commands)
def test_any_command_can_be_read_and_only_its_own_words_are_blamed(command, output, later):
    found = diagnose(Command(command, output, has_failed=True))
    if found:
        assert set(found.mistake.name) <= set(stages(command)[found.stage].words)
        cures.cure(found.mistake, command, found.stage, Command(later, "", has_failed=False))


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("  1:1   error    Unexpected var, use let  no-var\r\n", ("ESLint", "no-var")),
        (
            "  3:7  warning  Unexpected any  @typescript-eslint/no-any",
            ("ESLint", "@typescript-eslint/no-any"),
        ),
        ("a.js:2:1 lint/suspicious/noDebugger  FIXABLE  ━━━", ("Biome", "noDebugger")),
        (
            "[lint] m.go:3:23: Error return value is not checked (errcheck)",
            ("golangci-lint", "errcheck"),
        ),
        (
            "  = help: visit https://x.io/rust-clippy/master/index.html#len_zero",
            ("clippy", "len_zero"),
        ),
        ("\x1b[1ma.py\x1b[0m:1:1: \x1b[31mI001\x1b[0m [*] Unsorted", ("ruff", "I001")),
        ("m.go:4:2: undefined: x (typecheck)\na.py:1: error: Bad  [syntax]", None),
        ("    a_test.go:12: got 3 (want)", None),
    ],
)
def test_each_linters_rules_are_read(output, expected):
    assert broken_rules(output) == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["ruff", "check", "--isolated", "--select=F"], ("ruff", "F401")),
        (
            ["ruff", "check", "--isolated", "--select=F", "--output-format=concise"],
            ("ruff", "F401"),
        ),
        (["mypy", "--cache-dir=/dev/null"], ("mypy", "assignment")),
    ],
)
def test_the_real_ruff_and_mypy_are_read(project, arguments, expected):
    put(project / "a.py", "import os\nx: int = ''\n")
    done = subprocess.run(
        [sys.executable, "-m", *arguments, "a.py"], capture_output=True, text=True
    )
    assert broken_rules(done.stdout) == [expected]
