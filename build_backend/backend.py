"""Hatchling's build, behind a message for a Python that is too old. Any Python 3 must read this."""

import sys

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(
        "\nmailbox-vault needs Python 3.11 or later, and this is "
        + sys.version.split()[0]
        + ". Install a newer one (on a Mac: brew install python), delete any .venv that this one "
        "made, and run the command again with the new one.\n"
    )

from hatchling.build import *  # noqa: F403
