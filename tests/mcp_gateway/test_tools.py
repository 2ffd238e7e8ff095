"""What MCP clients are offered. Most of these cover every operation, including future ones."""

import json
import re

import pytest
from jsonschema import Draft202012Validator
from pydantic import ValidationError
from pydantic.alias_generators import to_camel

from sayso.accounts.scopes import Scope
from sayso.registry.contract import input_schema
from sayso.registry.operation import all_operations
from tests.support.oauth import rpc

OFFERED = {name: each for name, each in all_operations().items() if each.scopes}


def tools_of(key, path="/mcp"):
    return {tool["name"]: tool for tool in rpc(key.url + path, key.key).json()["result"]["tools"]}


def parts_of(schema):
    yield schema
    inner = [schema.get("items"), schema.get("additionalProperties"), *schema.get("anyOf", ())]
    for part in [*inner, *schema.get("properties", {}).values()]:
        if isinstance(part, dict):
            yield from parts_of(part)


@pytest.fixture(scope="module")
def tools(sayso):
    return tools_of(sayso.new_owner().new_key(*Scope))


def test_every_tool_loads_in_a_strict_client(tools):
    assert set(tools) == set(OFFERED)
    for name, tool in tools.items():
        schema = tool["inputSchema"]
        Draft202012Validator.check_schema(schema)
        assert re.fullmatch("[a-z][a-z0-9_]{0,39}", name)
        assert 0 < len(tool["description"]) <= 2000, name
        assert len(json.dumps(schema, separators=(",", ":"))) < 4096, name
        assert schema["type"] == "object", name
        assert not {"anyOf", "oneOf", "allOf"} & set(schema), name
        assert '"$ref"' not in json.dumps(schema), name
        assert all("items" in p for p in parts_of(schema) if p.get("type") == "array"), name


def test_annotations_agree_with_what_a_tool_is_called(tools):
    for name, tool in tools.items():
        verb, hints = name.partition("_")[0], tool["annotations"]
        if verb in ("get", "list", "read", "search", "validate", "inspect"):
            assert hints["readOnlyHint"], name
        if verb in ("create", "update", "set", "start", "probe", "request", "chat", "draft"):
            assert not hints["readOnlyHint"], name
        if verb in ("delete", "cancel"):
            assert (hints["readOnlyHint"], hints["destructiveHint"]) == (False, True), name
        if verb in ("start", "chat") and {Scope.PREVIEW, Scope.CHAT} & set(OFFERED[name].scopes):
            assert not hints["idempotentHint"], name


def test_every_field_takes_camel_case_and_every_structure_json_text():
    def outcome(operation, fields):
        try:
            return operation.input.model_validate(fields)
        except ValidationError as error:
            return [(problem["loc"], problem["type"]) for problem in error.errors()]

    for operation in OFFERED.values():
        for name, part in input_schema(operation)["properties"].items():
            if name in operation.input.model_fields:
                value = {"object": {}, "array": []}.get(part.get("type"), "text")
                sent = {to_camel(name): value if value == "text" else json.dumps(value)}
                assert outcome(operation, sent) == outcome(operation, {name: value}), (
                    operation.name,
                    name,
                )


@pytest.mark.parametrize("scope", Scope)
def test_a_client_lists_only_what_it_may_call(owner, scope):
    expected = {name for name, operation in OFFERED.items() if scope in operation.scopes}

    assert set(tools_of(owner.new_key(scope))) == expected


def test_each_surface_lists_its_own_tools_and_the_manual(owner):
    key = owner.new_key(*Scope)
    agents, workbench, sales = (
        set(tools_of(key, f"/mcp/{s}")) for s in ("agents", "workbench", "sales")
    )
    history = {"name": "get_routine_session_history", "arguments": {}}
    refused = rpc(f"{key.url}/mcp/agents", key.key, "tools/call", **history).json()["result"]

    assert agents | workbench | sales == {name for name, each in OFFERED.items() if each.surfaces}
    assert {"read_docs", "search_docs"} <= agents & workbench & sales
    assert {"get_review", "list_agents"} <= agents & workbench
    assert "create_routine" in agents - workbench - sales
    assert history["name"] in workbench - agents - sales
    assert refused["structuredContent"]["error"]["code"] == "forbidden"
    assert rpc(f"{key.url}/mcp/sales/nothing", key.key).status_code == 404
