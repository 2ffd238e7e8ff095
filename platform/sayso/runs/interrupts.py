"""The ways a program ends early that are not a step's failure, so no step may catch them."""

from sayso.errors import Failure

Waits = dict[str, float | None]
"""What is waited for, by key, each with the Unix time at which to stop waiting."""


class Halt(Exception):
    """The whole run stops: it was cancelled, or met a fault that every item would meet.

    One for a child routine's own limit goes only as far as that child, which then fails.
    """

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


class Suspended(Exception):
    """This part can go no further for now. It is run again, from its start, when a wait ends."""

    def __init__(self, waits: Waits) -> None:
        super().__init__()
        self.waits = waits


class Release(Exception):
    """The worker is handing the run back, for another to resume."""
