from onboarding import checklist
from sayso.accounts.grants import Grant
from sayso.registry.operation import Does, SignedIn, operation
from sayso.registry.shapes import Request, Result


class Dismissal(Request):
    dismissed: bool


@operation(SignedIn.OWNER, "checklist set-dismissed", Does.SET)
def set_checklist_dismissed(grant: Grant, request: Dismissal) -> Result:
    """Hide the checklist of first steps on home, or show it again."""
    checklist.set_dismissed(grant, request.dismissed)
    return Result()
