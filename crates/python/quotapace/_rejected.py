class Rejected(Exception):
    """A call that got no turn. It was not sent, and has paid nothing."""

    reason: str
    """One of outage, queue_full, timeout, not_in_time, paused, too_large and closed."""
    retry_after: float | None
    """The seconds until another try makes sense. None if no wait helps, or nobody knows which."""

    def __init__(self, message: str, reason: str, retry_after: float | None) -> None:
        # With all three it can be pickled, as a process pool needs.
        super().__init__(message, reason, retry_after)
        self.reason = reason
        self.retry_after = retry_after

    def __str__(self) -> str:
        return str(self.args[0])
