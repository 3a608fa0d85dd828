"""The packages of a monorepo."""

from __future__ import annotations

import os

from mailbox_vault.core import spelling
from mailbox_vault.core.git import Repo, ancestors

PACKAGE = "package"
"""The field of an entry that names the package in which it was written."""
# A folder with one of these files is a package.
_MANIFESTS = """package.json pyproject.toml setup.py Cargo.toml go.mod pom.xml build.gradle
    build.gradle.kts composer.json Gemfile mix.exs pubspec.yaml Package.swift BUILD BUILD.bazel"""


def package_holding(repo: Repo | None, folder: str) -> str:
    """The innermost package that holds the folder, named from the top. The top itself is none."""
    if not repo:
        return ""
    for candidate in ancestors(folder):
        package = spelling.inside(candidate, repo.top)
        if package is None or package == ".":
            break
        if any(os.path.isfile(os.path.join(candidate, name)) for name in _MANIFESTS.split()):
            return spelling.on_disk(package, repo.top)
    return ""
