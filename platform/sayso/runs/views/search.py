"""The search box finds a run by its id."""

from sayso.accounts.grants import Grant
from sayso.dashboard.search import SHOWN, Found, having_id
from sayso.runs.services import runs


def find_runs(grant: Grant, query: str) -> list[Found]:
    if (named := having_id(query)) is None:
        return []
    # A chat's turn is a run too, but is private to that chat.
    found = runs(grant).filter(named, program="routine").only("slug", "status")
    return [
        Found(f"Run of {run.slug}", run.path, f"{run.status.capitalize()} · {run.id}")
        for run in found[:SHOWN]
    ]
