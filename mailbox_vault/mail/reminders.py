"""What a reminder says, and how ours are told from other mail that has their label."""

from __future__ import annotations

from mailbox_vault.mail.message import Message, short_id

LABEL = "reminder"


def text(message_id: str) -> str:
    """The body of a reminder. It claims nothing that would be untrue once the work is done."""
    short = short_id(message_id)
    return f"A reminder of {short}. Answer that message, not this one: {ending(message_id)}"


def ending(message_id: str) -> str:
    """How every reminder of that message ends, whichever release sent it."""
    return f"mailbox show {short_id(message_id)}"


def is_reminder(message: Message) -> bool:
    if message.labels != (LABEL,) or not message.reply_to:
        return False
    return message.body.endswith(ending(message.reply_to))
