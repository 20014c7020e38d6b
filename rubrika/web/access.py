"""Who may use the page, and what a browser may do with it."""

import hashlib
import hmac
import secrets
import socket
import time
from collections import deque
from collections.abc import Sequence
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Flask, abort, make_response, redirect, render_template, request, session, url_for
from flask.sessions import SecureCookieSessionInterface
from werkzeug import Response

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # Under no-referrer, a browser would send `Origin: null` with the page's own forms.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_PUBLIC = ("status.health", "static", "login")
_GUESSES_A_MINUTE = 20


class _Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        """Behind a proxy that adds TLS, the browser must not send the cookie over plain HTTP."""
        return bool(session.get("tls"))


class Access:
    def __init__(self, app: Flask, token: str | None, hosts: Sequence[str]) -> None:
        self.token = token
        self.hosts = {"localhost", *map(_host_name, hosts)}
        if token:
            self.hosts.add(socket.gethostname().lower())
            app.add_url_rule("/login", "login", self._login, methods=["GET", "POST"])
        self.wrong_guesses: deque[float] = deque(maxlen=_GUESSES_A_MINUTE)
        # A key made from the token outlasts a restart. scrypt makes a cookie a slow way to test guesses.
        secret = token.encode(errors="replace") if token else secrets.token_bytes()
        app.secret_key = key = hashlib.scrypt(secret, salt=b"rubrika session", n=1 << 14, r=8, p=1)
        # Browsers send a host's cookies to all of its ports, so servers must not share a cookie's name.
        name = f"rubrika-{hashlib.sha256(key).hexdigest()[:8]}"
        app.config.update(SESSION_COOKIE_NAME=name, SESSION_COOKIE_SAMESITE="Lax")
        app.session_interface = _Sessions()
        app.before_request(self._check)
        app.after_request(_add_headers)

    def _check(self) -> Response | None:
        host = request.headers.get("Host", "")
        if not self._knows(_host_name(host)):
            abort(403, "The page is not served under this name. Use its own address, or see --allow-host.")
        if _from_another_site(host):
            abort(403, "The request came from another site.")
        if not self.token or request.endpoint in _PUBLIC or session.get("admitted"):
            return None
        if request.authorization and self._is_token(request.authorization.token or ""):
            return None
        return _ask_for_token(request.full_path.rstrip("?"), resend=request.method == "POST")

    def _knows(self, name: str) -> bool:
        """Another site can point its own name at this machine, but it cannot borrow a bare address."""
        try:
            return ip_address(name).is_loopback or bool(self.token)
        except ValueError:
            return bool(name) and name in self.hosts

    def _is_token(self, guess: str) -> bool:
        now = time.monotonic()
        if len(self.wrong_guesses) == _GUESSES_A_MINUTE and now - self.wrong_guesses[0] < 60:
            abort(429, "Too many wrong tokens. Wait a minute.")
        right = hmac.compare_digest(*(text.encode(errors="replace") for text in (guess, self.token or "")))
        if not right:
            self.wrong_guesses.append(now)
        return right

    def _login(self) -> Response:
        target, resend = request.form.get("next", ""), "resend" in request.form
        if request.method == "POST":
            if not self._is_token(request.form.get("token", "").strip()):
                return _ask_for_token(target, resend, wrong=True)
            session.update(
                admitted=True, tls=request.is_secure or (request.origin or "").startswith("https:")
            )
        elif not session.get("admitted"):
            return _ask_for_token("/", status=200)
        if target[:1] == "/" and target[1:2] not in ("/", "\\") and target.isprintable():
            # After 307 the browser sends the same fields again, and the form's own are among them.
            return redirect(target, 307 if resend else 303)
        return redirect(url_for("topics.overview"), 303)


def _host_name(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _from_another_site(host: str) -> bool:
    if request.headers.get("Sec-Fetch-Site") == "same-origin":
        return False  # the browser's own word, which holds where a proxy drops the port from `Host`
    # The scheme is not compared, as a proxy may have ended TLS.
    if (origin := request.headers.get("Origin")) is not None:
        return origin.partition("://")[2].lower() != host.lower()
    return request.method == "POST" and request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")


def _ask_for_token(target: str, resend: bool = False, wrong: bool = False, status: int = 401) -> Response:
    """With `resend`, the form that was refused travels along, and is sent once the visitor is in."""
    fields = [pair for pair in request.form.items(multi=True) if pair[0] not in ("token", "next", "resend")]
    page = render_template("login.html", next=target, wrong=wrong, resend=resend, fields=fields)
    return make_response(page, status, {"WWW-Authenticate": "Bearer"})


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
