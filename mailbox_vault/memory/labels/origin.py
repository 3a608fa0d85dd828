"""Whose agent wrote a finding, and in which package. A reader is told what is not its own."""

from __future__ import annotations

from functools import cached_property

from mailbox_vault.core import people, spelling
from mailbox_vault.core.location import Location
from mailbox_vault.core.packages import PACKAGE, package_holding
from mailbox_vault.core.people import PERSON
from mailbox_vault.memory.formats.records import Record


class Origin:
    """The person and the package of whoever is calling."""

    def __init__(self, location: Location) -> None:
        self._location = location

    @cached_property
    def person(self) -> str:
        return people.own_name(self._location)

    @cached_property
    def package(self) -> str:
        return package_holding(self._location.work, self._location.folder)

    def fields(self) -> dict[str, object]:
        """What to record with a new finding."""
        if not self._location.home:
            return {}
        return {PERSON: self.person, PACKAGE: self.package}

    def labels(self, record: Record) -> list[str]:
        """The labels for a finding that another person's agent wrote, or one in another package."""
        person = record.field(PERSON)
        package = record.field(PACKAGE)
        if person and people.key(person) == people.key(self.person):
            person = None
        if package and self._is_own_package(package):
            package = None
        return labels_for(person, package)

    def _is_own_package(self, package: str) -> bool:
        work = self._location.work
        if not work:
            return False
        return spelling.key(package, work.top) == spelling.key(self.package, work.top)


def labels_for(person: str | None, package: str | None) -> list[str]:
    labels = []
    if person:
        labels.append(f"by {person}")
    if package:
        labels.append(f"in {package}")
    # A label is told in round brackets, and must not end early.
    return [label.replace("(", "[").replace(")", "]") for label in labels]
