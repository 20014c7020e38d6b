"""Reservations of text and data mining, as robots.txt, tdmrep.json, headers and meta tags state them.

Nothing here fetches. A reservation is returned in words, which say where it was found.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes, urlsplit

import msgspec
from protego import Protego

STATEMENTS = ("research", "licensed")
"""Why a user may mine a site in spite of its reservation."""
TDMREP = "/.well-known/tdmrep.json"
RESERVATION_HEADERS = ("tdm-reservation", "content-signal", "content-usage", "x-robots-tag")

_ARCHIVED_HEADER = "x-archive-orig-"
_MINERS = "MachineLearning"
_OUR_AGENTS = ("rubrika", _MINERS.lower())
_PREFERENCE_FIELDS = {"content-signal": "Content-Signal", "content-usage": "Content-Usage"}
# `ai-train` is Content-Signal's label and `train-ai` is Content-Usage's. The others come from earlier drafts
# of Content-Usage, where a wider category counts only if the narrower ones are not stated.
_TRAINING_LABELS = (("ai-train", "train-ai", "train-genai", "genai", "ai"), ("tdm", "bots", "all"))
_PREFERENCE = re.compile(r"(?<![\w;-])([\w-]+)\s*=\s*[\"']?(yes|no|y|n)\b")
_AGENT_PREFIX = re.compile(r"\s*(?!max-|unavailable_after)([a-z*][\w/.-]*)\s*:")
_DISALLOWED = re.compile(r"^\s*disallow\s*:\s*([^\s#]+)", re.I | re.M)
_MAX_DISALLOWED_TRIED = 2000
_ESCAPE = re.compile(r"%[\dA-Fa-f]{2}")


class _Rule(NamedTuple):
    pattern: str
    """A path pattern of RFC 9309: a prefix, with `*` for any characters and `$` for the end."""
    reservation: str | None
    """None where the rule allows mining."""

    @property
    def covers_site(self) -> bool:
        return self.pattern.rstrip("*") in ("", "/")

    def matches(self, path: str) -> bool:
        first, *others = self.pattern.split("*")
        path += "$"
        if not path.startswith(first):
            return False
        position = len(first)
        for part in others:
            if (position := path.find(part, position)) < 0:
                return False
            position += len(part)
        return True


class SiteReservations:
    """What one origin's robots.txt and tdmrep.json reserve."""

    def __init__(self, robots: str = "", tdmrep: bytes = b"") -> None:
        self._miners_barred = _bars_miners(robots)
        self._general, self._own = _preference_rules(robots)
        self._tdmrep = list(_tdmrep_rules(tdmrep))

    @property
    def whole_site(self) -> str | None:
        """A reservation that leaves no page open, so that a crawl need not begin."""
        if self._miners_barred:
            return f"robots.txt has `User-agent: {_MINERS}` with `Disallow`"
        for rule in self._tdmrep:
            if not rule.reservation:
                break
            if rule.covers_site:
                return rule.reservation
        for rules in self._own, self._own + self._general:
            exempts_part = any(not rule.reservation and not rule.covers_site for rule in rules)
            if not exempts_part and any(rule.covers_site for rule in rules):
                return self._preference("")
        return None

    @property
    def any_part(self) -> str | None:
        """A reservation of the whole site or, failing that, of a part of it."""
        rules = (*self._tdmrep, *self._own, *self._general)
        return self.whole_site or next(filter(None, (rule.reservation for rule in rules)), None)

    def of(self, url: str) -> str | None:
        """The reservation that covers an address of this origin."""
        if self._miners_barred:
            return self.whole_site
        if not (self._tdmrep or self._own or self._general):
            return None
        parts = urlsplit(url)
        path = _normal((parts.path or "/") + (f"?{parts.query}" if parts.query else "")).replace("$", "%24")
        # TDMRep takes the first rule that matches to be the most specific. Where a later one is more
        # specific and reserves, the publisher has only mistaken the order.
        matching = [rule for rule in self._tdmrep if rule.matches(path)]
        return (matching and (matching[0].reservation or _longest(matching))) or self._preference(path)

    def _preference(self, path: str) -> str | None:
        """Rules addressed to Rubrika decide where they match, and those for `*` elsewhere."""
        for rules in self._own, self._general:
            if matching := [rule for rule in rules if rule.covers_site or rule.matches(path)]:
                return _longest(matching)
        return None


def reservation_headers(headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The headers that can reserve mining, by lower-case name, with a line for each repeat.

    A web archive's copies of the original headers count too.
    """
    found: dict[str, str] = {}
    for name, value in headers:
        if (name := name.lower().removeprefix(_ARCHIVED_HEADER)) in RESERVATION_HEADERS:
            found[name] = f"{found[name]}\n{value}" if name in found else value
    return found


def page_reservation(headers: Mapping[str, str], metas: Mapping[str, Sequence[str]]) -> str | None:
    """How one response reserves mining. `metas` has the contents of its meta tags by lower-case name."""
    sent = {name: value.split("\n") for name, value in reservation_headers(headers.items()).items()}
    # In TDMRep a meta tag supersedes the header, and a value other than 0 or 1 is no value.
    for place, fields in ("meta tag", metas), ("header", sent):
        values = {part.strip() for value in fields.get("tdm-reservation", ()) for part in value.split(",")}
        if "1" in values:
            return f"a {place} has `tdm-reservation: 1`"
        if "0" in values:
            break
    for place, fields in ("meta tag", metas), ("header", sent):
        for name, shown in _PREFERENCE_FIELDS.items():
            if name in fields and (stated := _training_preference(", ".join(fields[name]))) and not stated[1]:
                return f"a {place} has `{shown}: {stated[0]}`"
        if any(
            _says_noai(value)
            for name in ("x-robots-tag", "robots", *_OUR_AGENTS)
            for value in fields.get(name, ())
        ):
            return f"a {place} has `noai`"
    return None


def _says_noai(directives: str) -> bool:
    """Directives after `otherbot:` are for that crawler alone."""
    for_us = True
    for directive in directives.lower().split(","):
        if agent := _AGENT_PREFIX.match(directive):
            for_us = _product(agent[1]) in ("*", "robots", *_OUR_AGENTS)
        if for_us and "noai" in re.split(r"[\s:;]+", directive):
            return True
    return False


def _training_preference(preferences: str) -> tuple[str, bool] | None:
    """The pair that speaks of training, such as `train-ai=n`, and whether it allows it. A refusal wins."""
    pairs = _PREFERENCE.findall(preferences.lower())
    for labels in _TRAINING_LABELS:
        if stated := [(f"{label}={value}", value[0] == "y") for label, value in pairs if label in labels]:
            return min(stated, key=lambda pair: pair[1])
    return None


def _preference_rules(robots: str) -> tuple[list[_Rule], list[_Rule]]:
    """The Content-Signal and Content-Usage rules on training: those for `*`, and those for Rubrika."""
    general: list[_Rule] = []
    own: list[_Rule] = []
    agents, naming_agents = {"*"}, False  # a rule above the first group is meant for all
    for line in robots.splitlines():
        field, _, value = (part.strip() for part in line.partition("#")[0].partition(":"))
        field = field.lower()
        if field == "user-agent":
            agents = agents if naming_agents else set()
            agents.add(_product(value))
            naming_agents = True
        elif field and field != "sitemap":
            naming_agents = False
        if field in _PREFERENCE_FIELDS:
            path = value.split()[0] if value.startswith("/") else ""
            if stated := _training_preference(value[len(path) :]):
                shown = " ".join(filter(None, [f"{_PREFERENCE_FIELDS[field]}:", path[:100], stated[0]]))
                rule = _Rule(_normal(path or "/"), None if stated[1] else f"robots.txt has `{shown}`")
                if "*" in agents:
                    general.append(rule)
                if not agents.isdisjoint(_OUR_AGENTS):
                    own.append(rule)
    return general, own


def _tdmrep_rules(body: bytes) -> Iterator[_Rule]:
    try:
        rules = msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf"))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return  # many sites answer any address with a page
    for rule in rules if isinstance(rules, list) else [rules]:
        if isinstance(rule, dict) and (value := rule.get("tdm-reservation")) in (0, 1, "0", "1"):
            location = rule.get("location")
            location = location.strip() if isinstance(location, str) else "/"
            location = re.sub(r"^(?:https?://[^/]*)?/?", "/", location, count=1)
            where = "" if location in ("/", "/*") else f" for {location[:100]}"
            reservation = f"{TDMREP} has `tdm-reservation: 1`{where}"
            yield _Rule(_normal(location), reservation if value in (1, "1") else None)


def _bars_miners(robots: str) -> bool:
    """Whether it forbids `MachineLearning` anything that it leaves open to all."""
    if _MINERS.lower() not in robots.lower():
        return False
    rules = Protego.parse(robots)
    patterns = list(dict.fromkeys(_DISALLOWED.findall(robots)))[:_MAX_DISALLOWED_TRIED]
    paths = ("/" + pattern.replace("*", "x").rstrip("$").lstrip("/") for pattern in patterns)
    return any(rules.can_fetch(path, "*") and not rules.can_fetch(path, _MINERS) for path in paths)


def _longest(rules: list[_Rule]) -> str | None:
    """The reservation of the most specific rule. Of two equally specific, the one that reserves wins."""
    return max(rules, key=lambda rule: (len(rule.pattern.rstrip("*")), bool(rule.reservation))).reservation


def _product(agent: str) -> str:
    """`rubrika` for `Rubrika/0.1.0`."""
    return re.split(r"[/\s]", agent.lower(), maxsplit=1)[0]


def _normal(path: str) -> str:
    """One spelling of a path: escapes only where they are needed, in upper case."""
    escaped = quote(path, safe="%/?*$", errors="replace")
    return _ESCAPE.sub(lambda escape: quote(unquote_to_bytes(escape[0]), safe=""), escaped)
