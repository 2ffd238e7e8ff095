"""schemathesis makes requests from the OpenAPI document, and checks each answer against it."""

from collections import defaultdict

import pytest
import schemathesis
from hypothesis import given
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.fuzzing.target import Target, in_order
from tests.support.tool_server import ToolServer

CHECKS = [status_code_conformance, response_schema_conformance]


@pytest.fixture
def target(sayso, model):
    with ToolServer() as tool_server:
        yield Target(sayso, model, tool_server)


@pytest.mark.long
@pytest.mark.parametrize("mode", list(GenerationMode))
def test_no_request_causes_a_server_error_or_an_undocumented_answer(target, seeded, mode):
    described = target.owner.http.get("/api/v1/openapi.json").json()
    document = schemathesis.openapi.from_dict(described)
    faults, statuses = {}, defaultdict(set)

    def fuzz(operation):
        path = f"/api/v1/{operation['name']}"

        @seeded(3)
        @given(document[path]["POST"].as_strategy(generation_mode=mode))
        def attempt(case):
            for body, response in target.send(operation, case.body):
                statuses[path].add(response.status_code)
                try:
                    case.validate_response(response, checks=CHECKS)
                except BaseExceptionGroup as failures:
                    faults[path] = (body, str(failures.exceptions[0])[:300])

        attempt()

    for operation in in_order(target.owner.http.get("/api/v1/").json()["operations"]):
        fuzz(operation)

    assert not faults, "\n".join(map(ascii, faults.items()))
    assert statuses.keys() == described["paths"].keys()
    assert not [path for path, seen in statuses.items() if 401 in seen]
    if mode is GenerationMode.POSITIVE:
        assert sum(200 in seen for seen in statuses.values()) > len(statuses) / 2
