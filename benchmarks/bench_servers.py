"""The HTTP bridge under load, beside the store called directly, with the rate limit lifted.

The clients are bare sockets in one process, so that they take little from the server.
"""

import asyncio
import http.client
import json
import re
import statistics
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import MAILBOX, medians, new_project
from mailbox_vault.core.location import locate
from mailbox_vault.mail.store import rows
from mailbox_vault.mail.store.store import Ack, Draft, Query, Recipient, Store

CLIENTS = 32
READERS = 50
SECONDS = 30
ROUNDS = 5
ROUND_SECONDS = 2
KILLS = 5
BODY = "The preview server is on port 4173, and the smoke test needs it. " * 3
MESSAGE = {"from": "scout", "to": "builder", "type": "note", "subject": "Port", "body": BODY}
_EVENT_ID = re.compile(rb'"messageId":"([^"]+)"')


def run(report, scratch, data):
    measure_polling(report, scratch)
    project = new_project(scratch / "project")
    store = Store(locate(start=str(project)))
    measure_sending(report, project, store)
    measure_losses(report, project, store)


def measure_polling(report, scratch):
    """What an agent's polling costs once it has dealt with a lot of mail."""
    sizes = (100, 100_000)
    jobs = {}
    peek = {"agentId": "builder", "markRead": False}
    with ExitStack() as stack:
        for size in sizes:
            server = stack.enter_context(serving(project_with_history(scratch, size)))
            connection = stack.enter_context(
                closing(http.client.HTTPConnection("127.0.0.1", server.port))
            )
            post = partial(server.post, connection)
            jobs[f"send, then /check/{size}"] = partial(send_then_check, post)
            jobs[f"/check with nothing new/{size}"] = partial(post, "check", peek)
            jobs[f"/unread-count/{size}"] = partial(post, "unread-count", {"forAgentId": "builder"})
        times = medians(jobs)
        # These have no index to go by, and read all that the agent was sent, or has sent.
        searches = {
            "/query with unreadBy": partial(
                post, "query", {"to": "builder", "unreadBy": "builder"}
            ),
            "/unread-count for the sender": partial(post, "unread-count", {"forAgentId": "scout"}),
        }
        for name, seconds in medians(searches, 11).items():
            report.figure(f"{name}: 100,000 messages", seconds * 1000, "ms")
    for name in dict.fromkeys(job.rpartition("/")[0] for job in jobs):
        few, many = (times[f"{name}/{size}"] for size in sizes)
        report.figure(f"{name}: 100,000 messages", many * 1000, "ms")
        report.figure(f"{name}: 100,000 messages against 100", many / few, "×", at_most=1.3)


def send_then_check(post):
    post("send", MESSAGE)
    post("check", {"agentId": "builder"})


def project_with_history(scratch, size):
    """All of its mail reached builder, who has completed it. One in a hundred was for everyone."""
    project = new_project(scratch / f"history-{size}")
    store = Store(locate(start=str(project)))
    reader = Recipient("builder")
    with store.database.write() as db:
        for number in range(size):
            rows.insert(db, Draft("scout", "builder" if number % 100 else "*", "Port", BODY), ())
    while unread := store.unread(reader, 5000):
        store.ack([Ack(message.id, reader, completed=True) for message in unread])
    return project


def measure_sending(report, project, store):
    """How fast many clients can send, and how soon the readers of the event stream hear of it."""
    with serving(project) as server:
        direct, without_readers = [], []
        for _ in range(ROUNDS):  # in turns, so that noise falls on both alike
            direct.append(direct_rate(store))
            without_readers.append(
                len(asyncio.run(load(server, ROUND_SECONDS)).sent) / ROUND_SECONDS
            )
        loaded = asyncio.run(load(server, SECONDS, READERS))
        direct.append(direct_rate(store))
        from_outside = asyncio.run(delays_from_another_process(server, store))
    base = statistics.median(direct)
    rate = len(loaded.sent) / SECONDS
    crowd = f"{CLIENTS} clients, {READERS} readers"
    report.figure("store called directly", base, "sends/s")
    report.figure(
        f"{CLIENTS} clients / store", statistics.median(without_readers) / base, "×", at_least=0.5
    )
    report.figure(f"{crowd}, {SECONDS} s / store", rate / base, "×", at_least=0.5)
    report.figure(f"{crowd}: errors in {len(loaded.sent):,} sends", loaded.errors, at_most=0)
    report.figure(f"{crowd}: events lost or repeated", loaded.miscounted(), at_most=0)
    after_answer = [at - send.answered for send, at in loaded.arrivals()]
    after_request = [at - send.requested for send, at in loaded.arrivals()]
    report.figure(f"{crowd}: 201 to event, p95", p95_ms(after_answer), "ms", at_most=100)
    report.figure(f"{crowd}: request to event, p95", p95_ms(after_request), "ms", at_most=100)
    report.figure("another process's send to event, p95", p95_ms(from_outside), "ms", at_most=100)


def measure_losses(report, project, store):
    """How many messages that were answered with 201 are missing after the server is killed."""
    promised = set()
    for kill in range(KILLS):
        with serving(project) as server:
            promised |= asyncio.run(load(server, 60, kill_after=0.5 + kill / 7)).sent.keys()
    lost = promised - {message.id for message in store.query(Query(), None)}
    report.figure(
        f"lost to {KILLS} × kill -9, of {len(promised):,} with a 201", len(lost), at_most=0
    )


@contextmanager
def serving(project):
    command = [MAILBOX, "serve", "--rate-limit", "0"]
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=project, **quiet) as process:
        try:
            started = json.loads(process.stdout.readline())
            yield Server(process, started["port"], Path(started["tokenFile"]).read_text())
        finally:
            process.terminate()


class Server:
    def __init__(self, process, port, token):
        self.process, self.port, self.token = process, port, token

    def request(self, line, body=""):
        headers = f"Host: localhost\r\nAuthorization: Bearer {self.token}\r\n"
        return f"{line} HTTP/1.1\r\n{headers}Content-Length: {len(body)}\r\n\r\n{body}".encode()

    def post(self, connection, route, fields):
        headers = {"Authorization": f"Bearer {self.token}"}
        connection.request("POST", f"/mailbox/{route}", json.dumps(fields).encode(), headers)
        answer = connection.getresponse()
        body = answer.read()
        assert answer.status in (200, 201), body


class EventReader(asyncio.Protocol):
    """Notes what arrives and when. It is parsed once the run is over."""

    def __init__(self):
        self.chunks = []

    def data_received(self, data):
        self.chunks.append((time.perf_counter(), data))

    @classmethod
    async def open(cls, server):
        loop = asyncio.get_running_loop()
        transport, reader = await loop.create_connection(cls, "127.0.0.1", server.port)
        reader.close = transport.close
        transport.write(server.request("GET /mailbox/events"))
        while not reader.chunks:
            await asyncio.sleep(0.001)
        return reader

    def events(self):
        rest = b""
        for at, data in self.chunks:
            whole, _, rest = (rest + data).rpartition(b"\n\n")
            yield from ((found.decode(), at) for found in _EVENT_ID.findall(whole))


class SendTimes(NamedTuple):
    requested: float
    answered: float


class Outcome:
    def __init__(self):
        self.sent = {}
        """The `SendTimes` of each message that got a 201, by its id."""
        self.errors = 0
        self.heard = []
        """For each reader, the id and the time of arrival of each event."""

    def miscounted(self):
        """Count the events that were repeated, lost or for no send, over all readers."""
        count = 0
        for events in self.heard:
            distinct = {message_id for message_id, _ in events}
            count += len(events) - len(distinct)
            count += len(distinct ^ self.sent.keys())
        return count

    def arrivals(self):
        """For each event that a reader got, the times of its send and the time that it came."""
        for events in self.heard:
            for message_id, at in events:
                if message_id in self.sent:
                    yield self.sent[message_id], at


async def load(server, seconds, readers=0, kill_after=None):
    outcome = Outcome()
    listening = [await EventReader.open(server) for _ in range(readers)]
    if kill_after:
        asyncio.get_running_loop().call_later(kill_after, server.process.kill)
    until = time.perf_counter() + seconds
    await asyncio.gather(*(client(server, until, outcome) for _ in range(CLIENTS)))
    if readers:
        await asyncio.sleep(1)  # for the last events
    for reader in listening:
        reader.close()
        outcome.heard.append(list(reader.events()))
    return outcome


async def client(server, until, outcome):
    request = server.request("POST /mailbox/send", json.dumps(MESSAGE))
    incoming, outgoing = await asyncio.open_connection("127.0.0.1", server.port)
    try:
        while (start := time.perf_counter()) < until:
            outgoing.write(request)
            head = await incoming.readuntil(b"\r\n\r\n")
            body = await incoming.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            if head.startswith(b"HTTP/1.1 201"):
                outcome.sent[json.loads(body)["id"]] = SendTimes(start, time.perf_counter())
            else:
                outcome.errors += 1
    except (OSError, asyncio.IncompleteReadError):
        outcome.errors += 1
    finally:
        outgoing.close()


async def delays_from_another_process(server, store):
    reader = await EventReader.open(server)
    started = {}
    for number in range(200):
        start = time.perf_counter()
        started[send_directly(store).id] = start
        await asyncio.sleep(0.01 + number % 17 / 1000)  # out of step with the server's poll
    await asyncio.sleep(1)
    reader.close()
    heard = dict(reader.events())
    return [heard[message_id] - start for message_id, start in started.items()]


def send_directly(store):
    return store.send(Draft(MESSAGE["from"], MESSAGE["to"], MESSAGE["subject"], BODY))


def direct_rate(store):
    start = time.perf_counter()
    sent = 0
    while (taken := time.perf_counter() - start) < ROUND_SECONDS:
        send_directly(store)
        sent += 1
    return sent / taken


def p95_ms(seconds):
    return 1000 * statistics.quantiles(seconds, n=20)[-1]
