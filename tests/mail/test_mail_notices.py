import subprocess
import sys

from mailbox_vault.mail import notices
from tests.support import made_up_token


def test_each_message_is_announced_once_and_stays_unread(as_, location):
    assert notices.announce_new(location, "builder") is None
    first = as_("scout").send("builder", "Which\nport?", type="ask", priority="high")
    assert notices.announce_new(location, "builder") == (
        "1 new message for builder. Run: mailbox check --as builder\n"
        f"- [{first.id[:8]}] high-priority ask from scout to builder: Which port?"
    )
    assert notices.announce_new(location, "builder") is None
    for _ in range(7):
        as_("lead").send("all", "Freeze")
    notice = notices.announce_new(location, "Builder")
    assert notice.startswith("7 new messages")
    assert notice.endswith("- and 2 more")
    assert "port" not in notice
    assert notices.unread_count(location, "builder") == 8


def test_lines_for_the_spawn_block_the_archive_and_the_lead(as_, location):
    ask = as_("lead").send("builder", "Which port?", type="ask")
    as_("builder").check()
    as_("lead").send("builder", "Also this")
    assert notices.waiting_line(location, "builder") == (
        "Mail: 1 unread message, 1 read but not acknowledged. Run: mailbox check --as builder"
    )
    line = f"[{ask.id[:8]}] ask from lead to builder: Which port?"
    assert notices.open_mail(location, "builder")[0] == f"[{ask.id[:8]}] ask"
    assert notices.open_asks(location, "lead") == notices.open_asks(location, "builder") == [line]
    assert notices.open_asks(location, "scout") == []
    as_("builder").ack(*(message.id for message in as_("lead").messages()))
    assert notices.open_asks(location, "lead") == notices.open_mail(location, "builder") == []
    assert notices.waiting_line(location, "builder") is None


def test_presence_is_written_only_when_it_has_changed_or_aged(as_, location, root, later):
    location.prepare()
    database = root / ".vault/mail/mail.db"
    notices.touch_presence(location, "scout", task=f"Use\n{made_up_token()}", session="s1")
    before = database.read_bytes()
    notices.touch_presence(location, "scout", session="s1")
    assert database.read_bytes() == before
    later(50)
    notices.touch_presence(location, "scout")
    later(50)
    [scout] = as_("lead").who()
    assert (scout.online, scout.task) == (True, "Use [REDACTED]")
    notices.mark_gone(location, "scout")
    [gone] = as_("lead").who()
    assert (gone.online, gone.last_seen) == (False, scout.last_seen)
    notices.touch_presence(location, "scout")
    assert as_("lead").who()[0].online


def test_notices_import_nothing_heavy(as_, location):
    code = (
        "import sys; before = set(sys.modules)\n"
        "from mailbox_vault.core.location import locate\n"
        "from mailbox_vault.mail import notices as g\n"
        "for f in g.waiting_line, g.announce_new, g.open_mail, g.open_asks, g.touch_presence:\n"
        "    f(locate(), 'builder')\n"
        "print(*set(sys.modules) - before)"
    )
    heavy = {"pathlib", "dataclasses", "subprocess", "filelock", "json"}

    def imported():
        return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert not imported() & {*heavy, "sqlite3", "_sqlite3"}
    as_("scout").send("builder", "Hi")
    assert imported() & {*heavy, "_sqlite3"} == {"_sqlite3"}
