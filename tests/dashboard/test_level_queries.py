"""Every page and read operation, found as the access tests find them, so a new one is covered."""

import pytest

from tests.support.large_account.planting import plant_account
from tests.support.tool_server import ToolServer

_COUNT_AS_IT_GROWS = """
from tests.support.large_account import growing, meter, reads
account = %r
growing.grow(account["ids"], routines=4, rows=20)
calls = reads.all_reads(account, only="^(?!/admin/|/docs/|/api/|.*export)", filtered=False)
before = {label: meter.count_queries(call) for label, call in calls.items()}
growing.grow(account["ids"], routines=8, rows=20)
result = {label: (before[label], meter.count_queries(call)) for label, call in calls.items()}
for label, (few, many) in result.items():
    if many > few:  # The first read after a change may fill a cache.
        result[label] = few, meter.count_queries(calls[label])
"""


@pytest.mark.long
def test_no_page_or_read_makes_more_queries_as_the_account_grows(sayso, model):
    with ToolServer() as tool_server:
        account = plant_account(sayso, model, tool_server)

    counts = sayso.execute(_COUNT_AS_IT_GROWS % account)

    assert {"page /runs/", "REST list_routine_schedules"} < counts.keys()
    assert {label: pair for label, pair in counts.items() if pair[1] > pair[0]} == {}
