"""Verbs are declared once, and the short way to one makes the same call as typer does."""

import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st

from mailbox_vault.cli import catalog
from mailbox_vault.cli.app import app
from mailbox_vault.cli.verb import REQUIRED

COMMAND = typer.main.get_command(app)
EVERYDAY = [name for names in catalog.EVERYDAY.values() for name in names]
ODD = ["", " ", "-", "--", "-h", "--help", "-x", "--nope", "--=", "a=b", "--a b", "é\n", "\udcff"]
NUMBERS = ["0", "1", "2", "007", "200", "-3", "+5", " 5", "5.0", "1_000", "٣", "9" * 30]


def by_typer(name, arguments):
    """The values that the verb would get, or None if it is not reached."""
    made = []
    try:
        COMMAND.main([name, *arguments], "mailbox", obj=lambda _, values: made.append(values))
    except SystemExit:
        pass
    return made[0] if made else None


def command_lines(verb):
    """As many words as the verb needs, or none, in any order with anything else."""
    choices = [
        choice for option in verb.options().values() for choice in option.declaration.choices
    ]
    word = st.sampled_from(["scout", "two words", *NUMBERS, *choices])
    flag = st.sampled_from(sorted(verb.options()))
    value = st.one_of(word, st.sampled_from(ODD), st.text(max_size=5), flag)
    piece = (
        st.tuples(value) | st.tuples(flag, value) | st.tuples(st.tuples(flag, value).map("=".join))
    )
    required = [each.declaration for each in verb.parameters if each.default is REQUIRED]
    needed = [(*each.flags[:1], [*each.choices, "scout"][0]) for each in required]
    pieces = st.builds(list.__add__, st.sampled_from([needed, []]), st.lists(piece, max_size=4))
    return pieces.flatmap(st.permutations).map(lambda parts: [a for part in parts for a in part])


@pytest.mark.parametrize("name", EVERYDAY)
def test_the_short_way_makes_the_call_that_typer_makes(name):
    verb, taken = catalog.everyday(name), []

    @settings(max_examples=settings.default.max_examples // 3)
    @given(command_lines(verb))
    def compare(arguments):
        if (values := verb.read(arguments)) is not None:
            assert repr(sorted(values.items())) == repr(sorted(by_typer(name, arguments).items()))
            taken.append(arguments)

    compare()
    assert taken


@pytest.mark.parametrize("name", EVERYDAY)
def test_every_option_of_an_everyday_verb_can_take_the_short_way(name):
    verb, arguments = catalog.everyday(name), []
    for parameter in verb.parameters:
        value = [*parameter.declaration.choices, "200"][0]
        arguments += parameter.declaration.flags[:1] + [value] * (parameter.kind is not bool)
    assert verb.read(arguments) == by_typer(name, arguments) is not None


def test_a_lone_h_is_help_and_changes_nothing(mailbox, vault):
    id = vault.write("scout", "Stands").id
    vault.orders("scout", "Be brief.")
    for line in ("orders scout -h", "context scout -h", f"retract {id} -h"):
        assert mailbox(*line.split()).stdout.startswith(f"Usage: mailbox {line.split()[0]} ")
    assert (vault.orders("scout"), vault.context("scout")) == ("Be brief.", "")
    assert vault.show(id).status == "current"


def test_h_is_text_after_two_dashes_and_as_the_value_of_an_option():
    assert catalog.everyday("context").read(["scout", "--", "-h"])["words"] == ["-h"]
    assert catalog.everyday("load").read(["scout", "--task", "-h"])["task"] == "-h"


def test_a_mistake_that_the_verb_itself_finds_is_shown_with_its_usage(mailbox):
    refused = mailbox("orders", "scout", "--add", status=2).stderr
    assert refused.startswith("Usage: mailbox orders AGENT") and "needs the text to add" in refused
