"""What the last review of the whole vault listed, by id. A review is too slow for `status`."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from datetime import datetime

from mailbox_vault.core import times
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import read_text, write_atomically
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location
from mailbox_vault.memory.store.snapshot import Snapshot

_NOTE = "last-review.json"


def note(location: Location, concerns: list[list[str]]) -> None:
    """Keep the keys of each concern's findings, unless the vault cannot be written."""
    noted = {"time": times.precise_stamp(times.now()), "concerns": concerns}
    if os.path.isdir(location.state()):
        with suppress(MailboxError):
            write_atomically(location.state(_NOTE), json.dumps(noted))


def still_open(snapshot: Snapshot) -> tuple[datetime | None, int]:
    """When the last review was, and how many of its concerns are not withdrawn or dismissed."""
    noted = json_object(read_text(snapshot.location.state(_NOTE)))
    ledger = snapshot.ledger
    try:
        since = noted["time"]
        dismissed = [set(line.fields["ids"]) for line in ledger.dismissals if line.when > since]
        count = 0
        for keys in noted["concerns"]:
            with_wholes = {*keys, *(key.partition(".")[0] for key in keys)}
            if with_wholes.isdisjoint(ledger.withdrawals) and set(keys) not in dismissed:
                count += 1
        return times.parse_time(since), count
    except (KeyError, TypeError, AttributeError):
        return None, 0
