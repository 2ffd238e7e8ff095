"""What an MCP client must call and read to get a first routine as far as its review link.

    python -m benchmarks.first_routine

It follows the starter prompt and the working rules with no mistake, on a new account, with a key
that has the default scopes. A token is taken to be four characters. Of each tool, it counts what a
client passes to its model: the name, the description and the input schema.
"""

import json

from benchmarks.rig import rig
from sayso.accounts.scopes import DEFAULT_SCOPES
from tests.support.oauth import rpc

ADDRESSES = ("/mcp", "/mcp/agents", "/mcp/agents/routines")
ROUTINE = """\
name: summarize
inputs:
  text: {type: string}
steps:
  - agent: assistant
    task: "Summarize this in two sentences: {input.text}"
  - notify: {title: Summary, body: "{previous}"}
"""
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


def tokens(*parts):
    compact = {"separators": (",", ":"), "ensure_ascii": False}
    return sum(len(p if isinstance(p, str) else json.dumps(p, **compact)) for p in parts) // 4


def first_routine(call):
    saved = {"routine_id": "summarize"}
    call("get_routine_authoring_context")
    call("get_account_authoring_inventory")
    assert call("validate_routine", yaml=ROUTINE)["valid"]
    call("create_routine", yaml=ROUTINE)
    preview = call("start_routine_dry_run", **saved, input={"text": "It rained."}, wait_seconds=60)
    assert preview["outcome"]["status"] == "succeeded"
    assert not call("request_review", **saved)["blockers"]


def measure(key):
    def ask(method, address="/mcp", /, **params):
        return rpc(key.url + address, key.key, method, **params).json()["result"]

    def call(name, **arguments):
        result = ask("tools/call", name=name, arguments=arguments)
        assert not result["isError"], result
        calls.append((name, tokens(name, arguments, result["content"][0]["text"])))
        return result["structuredContent"]

    calls = []
    first_routine(call)
    starter = ask("prompts/get", name="routine_starter")["messages"][0]["content"]["text"]
    prompts = tokens(ask("initialize", **HELLO)["instructions"], starter)
    work = sum(count for _, count in calls)
    for name, count in [("instructions and starter", prompts), *calls]:
        print(f"{name:34}{count:7,}")
    print(f"{f'{len(calls)} calls':34}{work:7,}\n")
    for address in ADDRESSES:
        tools = ask("tools/list", address)["tools"]
        listed = tokens([{k: t[k] for k in ("name", "description", "inputSchema")} for t in tools])
        print(f"{address:22}{len(tools):4} tools{listed:8,}  in all{listed + prompts + work:8,}")


if __name__ == "__main__":
    with rig() as running:
        measure(running.owner.new_key(*DEFAULT_SCOPES))
