"""Whether a site reserves text and data mining, and whether the user may mine it anyway."""

from datetime import UTC, datetime

import msgspec

from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.fetch.fetcher import Fetcher
from rubrika.crawler.fetch.robots import Robots
from rubrika.errors import RubrikaError

STATEMENTS = ("research", "licensed")
TDMREP = "/.well-known/tdmrep.json"


def locate_now(fetcher: Fetcher, path: str) -> str:
    """Where a file at the site's root is; in the archive, its latest copy."""
    site = fetcher.site
    return site.locate(site.origin + path, f"{datetime.now(UTC):%Y%m%d%H%M%S}")


async def find_reservation(fetcher: Fetcher, robots: Robots, must_know: bool) -> str | None:
    """In words, how the site reserves mining, if it does."""
    if robots.reserves_mining:
        return "robots.txt has `User-agent: MachineLearning` with `Disallow`"
    if not robots.allows(fetcher.site.origin + TDMREP):
        return None
    try:
        rules = msgspec.json.decode(
            (await fetcher.get(locate_now(fetcher, TDMREP))).body.removeprefix(b"\xef\xbb\xbf")
        )
    except FetchError as error:
        if error.retry and must_know:
            raise RubrikaError(f"{TDMREP} cannot be read ({error.reason}); try again later") from None
        return None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None  # many sites answer any address with a page
    for rule in rules if isinstance(rules, list) else [rules]:
        if isinstance(rule, dict) and rule.get("tdm-reservation") in (1, "1"):
            return f"{TDMREP} has `tdm-reservation: 1`"
    return None


def refusal(reservation: str) -> RubrikaError:
    return RubrikaError(
        f"it reserves text and data mining ({reservation}), so no article was fetched; add --rights research "
        "if a research exception covers you, or --rights licensed if you have the publisher's permission"
    )
