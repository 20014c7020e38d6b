"""Why an address gave no page."""

from rubrika.storage.queue.pages import State


class FetchError(Exception):
    """Reasons are counted, so they name no address."""

    def __init__(
        self, reason: str, state: State = "failed", *, retry: bool = False, status: int = 0, target: str = ""
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.state = state
        self.retry = retry
        """Whether asking again in a moment may help."""
        self.status = status
        self.target = target
        """The host that a refused redirect led to."""
