"""Successive releases of real packages, for benchmark `labels`, and a real parser's view of them.

`python -m benchmarks.releases FOLDER` fetches their source with pip, npm and micromamba.
"""

import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path


def from_pypi(name, version, into):
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", into]
    subprocess.run([*pip, f"{name}=={version}"], check=True, capture_output=True)
    return into


def from_npm(name, version, into):
    subprocess.run(["npm", "pack", f"{name}@{version}"], cwd=into, check=True, capture_output=True)
    shutil.unpack_archive(next(into.glob("*.tgz")), into, filter="data")
    return into / "package"


def from_conda_forge(name, version, into):
    create = ["micromamba", "create", "-y", "--no-deps", "-c", "conda-forge", "-p", into / "env"]
    subprocess.run([*create, f"{name}={version}"], check=True, capture_output=True)
    return into / "env" / name / "src"


PACKAGES = {
    "sqlite-utils": (
        from_pypi,
        "sqlite-utils",
        ["sqlite_utils"],
        [f"3.{minor}" for minor in range(17, 40)],
    ),
    "query-core": (
        from_npm,
        "@tanstack/query-core",
        ["src"],
        [f"5.{minor}.0" for minor in (40, 45, 49, 52, 56, 59, 62, 66, 70, 75, 80, 83, 87, 91)],
    ),
    "click": (
        from_pypi,
        "click",
        ["click"],
        [f"8.{n}" for n in (0.0, 0.1, 0.2, 0.4, 1.0, 1.3, 1.4, 1.7, 1.8, 2.0, 2.1, 3.0, 3.1)],
    ),
    "mobx": (
        from_npm,
        "mobx",
        ["src"],
        [f"6.{minor}.0" for minor in range(1, 14)],
    ),
    "go": (
        from_conda_forge,
        "go",
        ["net/http", "database/sql", "os/exec"],
        [f"1.{minor}.1" for minor in range(20, 27)],
    ),
}
"""For each package: how it is fetched, its name there, the folders to keep, and its releases."""


def fetch(data):
    for package, (source, name, folders, versions) in PACKAGES.items():
        for version in versions:
            release = data / "releases" / package / version
            if not release.exists():
                with tempfile.TemporaryDirectory() as scratch:
                    top = source(name, version, Path(scratch))
                    for folder in folders:
                        shutil.copytree(top / folder, release / folder)
                print(release, flush=True)


DEFINITIONS = {
    *("function_definition", "class_definition", "assignment"),
    *("function_declaration", "class_declaration", "method_definition", "variable_declarator"),
    *("interface_declaration", "method_declaration", "type_spec", "const_spec", "var_spec"),
}
"""What tree-sitter calls them in Python, TypeScript and Go."""


@cache
def definitions(file):
    """The first and last line of each definition in a file, by names such as `Table.insert`."""
    import tree_sitter_go
    import tree_sitter_python
    import tree_sitter_typescript
    from tree_sitter import Language, Parser

    grammar = {
        ".py": tree_sitter_python.language,
        ".ts": tree_sitter_typescript.language_typescript,
        ".go": tree_sitter_go.language,
    }[file.suffix]
    found = {}

    def visit(node, prefix):
        name = node.child_by_field_name("name") or node.child_by_field_name("left")
        if node.type in DEFINITIONS and name:
            receiver = node.child_by_field_name("receiver")
            if receiver:
                prefix = receiver.text.decode().split()[-1].strip("(*)") + "."
            whole = node.parent if node.parent.type == "decorated_definition" else node
            prefix += name.text.decode()
            found[prefix] = (whole.start_point[0] + 1, whole.end_point[0] + 1)
            prefix += "."
        for child in node.named_children:
            visit(child, prefix)

    visit(Parser(Language(grammar())).parse(file.read_bytes()).root_node, "")
    return found


if __name__ == "__main__":
    fetch(Path(sys.argv[1]))
