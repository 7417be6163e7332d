import socket
import threading

import httpx
import pytest

from fewer.errors import InputError
from fewer.questionnaire.server import Server


def start(server):
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    return thread


def test_a_stalled_upload_does_not_keep_the_server_from_stopping(network_model, capfd):
    server = Server(network_model, port=0)
    thread = start(server)
    with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port)) as upload:
        upload.sendall(
            b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
            b"Expect: 100-continue\r\n\r\n"
        )
        assert b"100 Continue" in upload.recv(99)  # The server is now waiting for the body.
        server.stop()
        thread.join(30)
        assert not thread.is_alive()
    assert "Traceback" not in capfd.readouterr().err


def test_the_server_answers_at_its_own_ipv6_address(network_model):
    try:
        server = Server(network_model, "::1", port=0)
    except InputError:
        pytest.skip("this machine has no IPv6")
    thread = start(server)
    try:
        assert httpx.get(server.url + "schema", trust_env=False).status_code == 200
    finally:
        server.stop()
        thread.join(30)
