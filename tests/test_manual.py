"""The manual is served to coding agents, so its examples and links must hold."""

import re

import pytest

from routines.language import check_routine
from sayso.registry.reference import reference
from tests.routines.language.account import INVENTORY
from tests.support.installation import ROOT

PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
EXAMPLES = [
    example
    for text in PAGES.values()
    for example in re.findall(r"```yaml\n(name:.*?)```", text, re.DOTALL)
    if "\nsteps:" in example
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: text.split()[1])
def test_each_routine_is_valid(owner, example):
    """In a real account with Sales, or else among the language reference's made-up tools."""
    owner.call("connect_sales_platform_connector", areas=["clients", "orders", "pipeline"])
    in_account = owner.call("validate_routine", yaml=example)
    made_up = check_routine(example, INVENTORY)

    assert [] in (
        in_account["problems"] + in_account["warnings"],
        made_up.problems + made_up.warnings,
    )


def test_each_link_leads_to_a_page_and_the_readme_lists_them_all():
    linked = {
        path: {
            (path.parent / target).resolve() for target in re.findall(r"]\(([\w./-]+)[)#]", text)
        }
        for path, text in PAGES.items()
    }

    assert [target for each in linked.values() for target in each if not target.exists()] == []
    assert set(ROOT.glob("docs/*.md")) - linked[ROOT / "README.md"] == set()


def test_the_reference_is_that_of_todays_operations():
    is_current = PAGES[ROOT / "docs/reference.md"] == reference()

    assert is_current, "Run `make reference`."
