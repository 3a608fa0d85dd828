"""Clients that stop in the middle of a request do not stop the server."""

import asyncio
import socket
import sys
from contextlib import ExitStack

import pytest
from starlette.requests import ClientDisconnect, Request

from mailbox_vault.server import listening, wire

HEAD = b"POST / HTTP/1.1\r\nHost: x\r\n"
WHOLE = HEAD + b"Content-Length: 2\r\n\r\n{}"


async def slow_app(scope, receive, send):
    try:
        await Request(scope, receive).body()
    except ClientDisconnect:
        return
    await asyncio.sleep(0.4)
    await wire.json_response("done")(scope, receive, send)


def test_an_unfinished_request_is_hung_up_on_but_not_a_slow_answer_or_a_pause(monkeypatch):
    monkeypatch.setattr(
        listening, "REQUEST_TIMEOUT_SECONDS", dict.fromkeys(listening.REQUEST_TIMEOUT_SECONDS, 0.3)
    )
    listener = listening.listen("127.0.0.1", 0)

    async def answers(*pieces):
        reader, writer = await asyncio.open_connection(*listener.getsockname())
        for piece in pieces:
            writer.write(piece)
            await asyncio.sleep(0.9 if piece == WHOLE else 0)
        try:
            return (await asyncio.wait_for(reader.read(), 30)).count(b'"done"')
        finally:
            writer.close()

    async def scenario():
        ready = asyncio.Event()
        server = listening.Server(slow_app, ready.set, lambda _: None)
        serving = asyncio.create_task(server.serve([listener]))
        await ready.wait()
        cases = answers(), answers(HEAD), answers(WHOLE[:-1]), answers(WHOLE, WHOLE, HEAD)
        counts = await asyncio.gather(*cases)
        server.should_exit = True
        await serving
        return counts

    assert asyncio.run(scenario()) == [0, 0, 0, 2]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process")
def test_more_unfinished_requests_than_there_are_descriptors_give_one_line(bridge_server):
    import resource

    resource.prlimit(bridge_server.process.pid, resource.RLIMIT_NOFILE, (256, 256))
    with ExitStack() as clients:
        for _ in range(300):
            address = ("127.0.0.1", bridge_server.port)
            clients.enter_context(socket.create_connection(address, 30)).sendall(HEAD)
        assert bridge_server.http.get("/mailbox/agents").status_code == 200
    assert bridge_server.stderr().count("too many connections") == 1
    assert len(bridge_server.stderr().splitlines()) < 10
