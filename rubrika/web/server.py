"""Listening for browsers."""

import socket
from collections.abc import Callable, Sequence
from ipaddress import ip_address

from waitress.server import create_server

from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.database import Location, open_store
from rubrika.web.app import create_app

MAX_REQUEST_BYTES = 1 << 20


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    allow_hosts: str | Sequence[str] = (),
    ready: Callable[[str], None] | None = None,
    db: Location = None,
) -> None:
    """Serve the page until interrupted. `ready` is called with its address; port 0 takes any free one."""
    token = (token or "").strip() or None
    names = [allow_hosts] if isinstance(allow_hosts, str) else allow_hosts
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError):
        raise UsageError(f"--host takes an address of this machine, not {host!r}") from None
    if not token and (names or not ip_address(address[0]).is_loopback):
        opening = "--allow-host" if names else f"--host {host}"
        raise UsageError(f"{opening} lets other machines in, so it needs --token or RUBRIKA_TOKEN")
    with open_store(db) as store:
        try:
            listener = socket.create_server(address, family=family)
        except OSError as error:
            cause = str(error.strerror).partition(" (")[0]
            raise RubrikaError(f"cannot listen on {host}, port {port}: {cause}; try another --port") from None
        app = create_app(store, token=token, hosts=[host, *names])
        server = create_server(
            app, sockets=[listener], max_request_body_size=MAX_REQUEST_BYTES, ident="Rubrika"
        )
        try:
            if ready:
                shown = "localhost" if ip_address(address[0]).is_unspecified else host
                ready(f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}/")
            server.run()
        finally:
            server.close()
