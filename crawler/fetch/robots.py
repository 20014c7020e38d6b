"""What a robots.txt says (RFC 9309)."""

import re

from protego import Protego

PRODUCT = "Rubrika"

# RFC 9309 allows no version in a `User-agent` line, but publishers copy the whole header from their logs.
_WITH_VERSION = re.compile(rf"^([ \t]*user[- ]?agent[ \t]*:[ \t]*{PRODUCT})[/ \t(][^\r\n]*", re.I | re.M)


class Robots:
    def __init__(self, body: bytes = b"") -> None:
        self.text = body.decode("utf-8-sig", "replace")
        self._rules = Protego.parse(_WITH_VERSION.sub(r"\1", "\n".join(self.text.splitlines())))
        self._agents = ["*", PRODUCT] if PRODUCT.lower() in self.text.lower() else ["*"]
        self.sitemaps = list(self._rules.sitemaps)

    def allows(self, url: str) -> bool:
        """Stricter than the standard, by which a group for Rubrika would replace the one for `*`."""
        return all(self._rules.can_fetch(url, agent) for agent in self._agents)

    @property
    def delay(self) -> float:
        agents = ("*", PRODUCT)
        rates = filter(None, map(self._rules.request_rate, agents))
        delays = filter(None, map(self._rules.crawl_delay, agents))
        return max([0, *delays, *(rate.seconds / rate.requests for rate in rates)])
