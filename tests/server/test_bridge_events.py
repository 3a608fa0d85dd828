"""The event stream."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice

from mailbox_vault import Vault
from mailbox_vault.core.location import locate
from mailbox_vault.mail.store.store import Store
from mailbox_vault.server.bridge import stream
from mailbox_vault.server.callers import Caller
from mailbox_vault.server.event_feed import EventFeed
from tests.server.clients import NOTE, issue


def test_frames_are_whole_and_have_no_replay(bridge):
    bridge.send("before")
    with bridge.http.stream("GET", "/mailbox/events") as response:
        names = ("content-type", "cache-control", "connection", "x-accel-buffering")
        headers = [response.headers[name] for name in names]
        assert headers == ["text/event-stream", "no-store", "keep-alive", "no"]
        chunks = response.iter_text()
        assert next(chunks) == ": connected\n\n"
        id = bridge.send(to="all", audience="leaders")["id"]
        frame = next(chunks)
    assert frame.startswith(f'data: {{"type":"message.sent","messageId":"{id}","from":"scout",')
    assert frame.endswith('"audience":"leaders"}\n\n')


def test_changes_by_other_processes_arrive_and_a_repeated_ack_is_none(bridge):
    mail = Vault(caller="scout").mail
    with bridge.events() as events:
        id = mail.send("builder", "Port").id
        for _ in range(2):
            bridge.post("ack", messageId=id, readerId="builder")
        mail.delete(id)
        mail.restore(id)
        heard = [(event["type"], event["messageId"]) for event in islice(events, 4)]
    assert heard == [(f"message.{what}", id) for what in ("sent", "acked", "deleted", "restored")]


def test_every_reader_hears_each_of_many_simultaneous_sends_once(bridge):
    with ExitStack() as stack, ThreadPoolExecutor(16) as pool:
        streams = [stack.enter_context(bridge.events()) for _ in range(5)]

        def send(n):
            if n % 4 == 0:  # a refusal must not take down the sends that are committed with it
                bridge.refusal("send", NOTE, to="all", type="assign")
            return bridge.send(f"n{n}")

        sent = list(pool.map(send, range(100)))
        last = bridge.send()["id"]
        heard = [[event["messageId"] for event in islice(events, 101)] for events in streams]
    assert [message["subject"] for message in sent] == [f"n{n}" for n in range(100)]
    assert heard == [heard[0]] * 5
    assert (sorted(heard[0][:-1]), heard[0][-1]) == (sorted(m["id"] for m in sent), last)


def test_a_credential_hears_its_own_mail_until_it_is_revoked(bridge_server, bridge):
    me = issue(bridge_server, "builder", "mail.events.self")
    with me.events() as events, issue(bridge_server, "qa", "mail.events.all").events() as every:
        foreign = bridge.send(to="auditor")
        bridge.send(audience="leaders")
        own = [bridge.send()["id"], bridge.send(sender="builder", to="auditor")["id"]]
        assert [event["messageId"] for event in islice(events, 2)] == own
        assert next(every)["messageId"] == foreign["id"]
        Store(locate()).credentials.revoke(me.credential_id, "lead")
        bridge.send()
        assert list(events) == []


def test_a_stalled_reader_is_dropped_and_holds_nobody_up(bridge_server, bridge):
    # Long addresses make frames of 8 KB, so that 2,500 of them pass both the limit and the buffers.
    id = bridge.send(sender="😀" * 1000, to="😁" * 1000)["id"]
    with socket.socket() as stalled, bridge.events() as events:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.settimeout(30)
        stalled.connect(("127.0.0.1", bridge_server.port))
        head = f"Host: x\r\nAuthorization: Bearer {bridge_server.token}"
        stalled.sendall(f"GET /mailbox/events HTTP/1.1\r\n{head}\r\n\r\n".encode())
        received = stalled.recv(1000)
        for batch in range(5):
            acks = [
                {"messageId": id, "readerId": "a", "outcome": f"{batch}.{n}"} for n in range(500)
            ]
            bridge.post("ack-many", acks=acks)
            assert len(list(islice(events, 500))) == 500
        while not received.endswith(b"\r\n0\r\n\r\n"):
            received += stalled.recv(1 << 20)
    assert 0 < received.count(b"data: ") < 1500


def test_a_quiet_stream_is_kept_alive_and_ends_with_its_client(project, monkeypatch):
    monkeypatch.setattr(stream, "KEEPALIVE_SECONDS", 0.01)
    bodies, gone = [], asyncio.Event()

    async def send(message):
        bodies.append(message.get("body"))
        if len(bodies) == 3:
            gone.set()

    async def receive():
        await gone.wait()
        return {"type": "http.disconnect"}

    response = stream.EventStream(EventFeed(Store(locate())), Caller(), None)
    asyncio.run(asyncio.wait_for(response({}, receive, send), 30))
    assert bodies[1:3] == [b": connected\n\n", b": keepalive\n\n"]
