import logging
import re
import socket
import stat
from contextlib import ExitStack, suppress

import pytest

from pearl_agent.errors import InputError
from pearl_agent.service import limits
from pearl_agent.service.guard import OPEN
from pearl_agent.service.tokens import Token


@pytest.fixture
def guarded(serve, brief):
    return serve(brief.red, hosts=["https://Pearl.example/"])


def test_every_route_needs_the_token(guarded, caplog):
    caplog.set_level(logging.DEBUG)
    paths = guarded.get("/openapi.json")["paths"]
    routes = [(method, re.sub(r"{.*}", "1", path)) for path in paths for method in paths[path]]
    routes += [("post", "/mcp"), ("get", "/openapi.json"), ("get", "/page/../api/streams")]
    assert len(routes) > 10
    for headers in [{}, {"Authorization": "Bearer wrong"}, {"Authorization": b"Bearer \xe9"}]:
        with guarded.new_client(headers=headers) as stranger:
            for method, path in routes:
                if path not in OPEN:
                    reply = stranger.request(method, path)
                    assert (reply.status_code, [*reply.json()]) == (401, ["error"]), path
            assert stranger.get("/health").json().keys() == {"status", "stalled"}
    assert {path for path in OPEN if not path.startswith("/page/")} == {
        "/",
        "/health",
        "/api/login",
    }
    assert guarded.token not in caplog.text


def test_a_browser_trades_the_token_for_a_cookie(guarded):
    with guarded.new_client() as browser:
        assert browser.post("/api/login", json={"token": "wrong"}).status_code == 401
        cookie = browser.post("/api/login", json={"token": f"{guarded.token}\n"}).headers[
            "set-cookie"
        ]
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie and guarded.token not in cookie
        reply = browser.get("/api/streams", headers={"Sec-Fetch-Site": "same-origin"})
        assert reply.status_code == 200
        assert "default-src 'none'" in reply.headers["content-security-policy"]
        # As from a page on another port of the same host.
        assert (
            browser.get("/api/streams", headers={"Sec-Fetch-Site": "same-site"}).status_code == 401
        )
        browser.post("/api/logout")
        assert browser.get("/api/streams").status_code == 401


def test_host_and_origin(guarded):
    for host, origin, status in [
        ("localhost:1", None, 200),
        ("192.168.1.20:8420", "http://192.168.1.20:8420", 200),
        ("[::1]:8420", "http://[::1]:8420", 200),
        ("pearl.example", "https://pearl.example", 200),
        ("127.0.0.1:8420", "https://pearl.example", 200),
        ("rebound.example:8420", "http://rebound.example:8420", 403),
        ("rebound.example", None, 403),
        ("localhost.rebound.example", None, 403),
        ("[", None, 403),
        ("localhost:8420", "http://localhost:3000", 403),
        ("localhost:8420", "https://other.example", 403),
        ("localhost:8420", "null", 403),
    ]:
        headers = {"Host": host} | ({"Origin": origin} if origin else {})
        assert guarded.client.get("/api/streams", headers=headers).status_code == status, headers
        assert (guarded.client.post("/mcp", headers=headers).status_code == 403) == (status == 403)


def test_the_token_is_made_once_and_kept_private(guarded, serve, brief, tmp_path, monkeypatch):
    assert stat.S_IMODE((tmp_path / "memory" / "token").stat().st_mode) == 0o600
    assert not guarded.service.memory.verify().problems
    guarded.close()
    assert serve(brief.red).token == guarded.token
    monkeypatch.setenv("PEARL_TOKEN", " given-by-the-user\n")
    assert Token.of(tmp_path / "memory").matches("given-by-the-user")
    monkeypatch.setenv("PEARL_TOKEN", "pässword-of-some-length")
    with pytest.raises(InputError, match="ASCII"):
        Token.of(tmp_path / "memory")


def test_a_large_body_is_refused_before_it_has_come(guarded):
    for path, most in [("/api/ask", limits.BODY_BYTES), ("/api/names/photo", limits.UPLOAD_BYTES)]:
        with guarded.connect() as client:
            client.sendall(guarded.head("POST", path, most + 1))
            assert b" 413 " in client.recv(4096)
    assert guarded.client.get("/health", headers={"X": "x" * 20_000}).status_code in (400, 431)
    chunks = (b" " * 4096 for _ in range(limits.BODY_BYTES // 4096 + 1))
    assert guarded.client.post("/mcp", content=chunks).status_code == 413


def test_slow_senders_are_cut_off(guarded, monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.1)
    with guarded.connect() as client:
        client.sendall(guarded.head("POST", "/api/ask", 100) + b"{")
        assert b" 408 " in client.recv(4096)
    monkeypatch.setattr(limits, "HEADER_SECONDS", 0.1)
    for sent in [b"", b"GET /health HTTP/1.1\r\nHo"]:
        with guarded.connect() as client, suppress(ConnectionError):
            client.sendall(sent)
            assert client.recv(4096) == b""


def test_uploads_and_event_clients_are_counted(guarded, monkeypatch):
    monkeypatch.setattr(limits, "UPLOADS", 1)
    monkeypatch.setattr(limits, "EVENT_CLIENTS", 1)

    def is_refused():
        return guarded.client.post("/api/names/photo").status_code == 429

    with guarded.connect() as client, guarded.client.stream("GET", "/api/events"):
        client.sendall(guarded.head("POST", "/api/names/photo", 100))
        guarded.wait_until(is_refused)
        assert guarded.client.get("/api/events").status_code == 503
    guarded.wait_until(lambda: not is_refused() and not guarded.service.events)


def test_idle_connections_give_way_and_busy_ones_do_not(guarded, monkeypatch):
    guarded.client.close()
    monkeypatch.setattr(limits, "CONNECTIONS", 2)
    with ExitStack() as clients:
        for _ in range(4):
            clients.enter_context(guarded.connect())
        for _ in range(2):
            busy = clients.enter_context(guarded.connect())
            busy.sendall(guarded.head("GET", "/api/events"))
            assert b" 200 " in busy.recv(4096)
        assert b" 503 " in clients.enter_context(guarded.connect()).recv(4096)


def test_a_client_that_reads_nothing_is_dropped(guarded, monkeypatch):
    monkeypatch.setattr(limits, "UNREAD_SECONDS", 0.1)
    events = guarded.service.events
    with guarded.connect() as client:
        client.sendall(guarded.head("GET", "/api/events"))
        guarded.wait_until(lambda: events)
        guarded.wait_until(lambda: events.publish("token", "x" * 500_000) or not events)
    assert guarded.get("/api/streams")


def test_a_reply_is_not_held_back_for_more(guarded):
    with guarded.client.stream("GET", "/api/events"):
        open_ = [each.transport for each in guarded.server._uvicorn.server_state.connections.copy()]
        sockets = [transport.get_extra_info("socket") for transport in open_]
        assert any(each.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY) for each in sockets)


def test_openapi_describes_the_replies_and_fetches_nothing(guarded):
    described = guarded.get("/openapi.json")
    ask = described["paths"]["/api/ask"]["post"]["responses"]
    assert ask["200"]["content"]["application/json"]["schema"]["$ref"].endswith("/Answered")
    assert ask["4XX"]["content"]["application/json"]["schema"]["required"] == ["error"]
    assert described["paths"]["/api/ask"]["post"]["security"] == [{"token": []}]
    assert "422" not in ask
    assert guarded.client.get("/docs").status_code == 404
