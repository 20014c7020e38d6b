"""Why a request gave no page."""

from scrapy.exceptions import IgnoreRequest

from rubrika.storage.queue.pages import State

OFF_SITE = "leads off the site"
FORBIDDEN = "forbidden by robots.txt"
NOT_AN_ARTICLE = "no article, by its address"
EXCLUDED = "excluded by the profile"


class FetchError(IgnoreRequest):
    """Reasons are counted, so they name no address."""

    def __init__(
        self, reason: str, state: State = "failed", *, retry: bool = False, status: int = 0, target: str = ""
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.state = state
        """What becomes of the page in the queue."""
        self.retry = retry
        """Whether asking again in a moment may help."""
        self.status = status
        self.target = target
        """The host that a refused redirect led to."""


def as_fetch_error(error: BaseException | None) -> FetchError:
    """For what other middlewares raise. Their messages are left out, since they may hold a secret."""
    if isinstance(error, FetchError):
        return error
    if isinstance(error, IgnoreRequest):
        return FetchError("too many redirects" if "redirections" in str(error) else "dropped by a middleware")
    if type(error) in (ValueError, UnicodeError):
        return FetchError("not a valid address", "rejected")
    return FetchError(f"a middleware raised {type(error).__name__}")
