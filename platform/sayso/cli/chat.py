"""`sayso chat AGENT`: a conversation, streamed by long polls."""

import json
import shutil
import sys
from contextlib import suppress
from importlib import import_module

from sayso.cli import api, arguments, output
from sayso.cli.api import Json
from sayso.cli.errors import OK, REFUSED, UsageError
from sayso.cli.progress import WAITS

_LONGEST_LINE = 200


def main(argv: list[str], as_json: bool) -> int:
    parser = arguments.Parser(
        "sayso chat",
        description="Talk to an agent. Piped input is sent as one message.",
        epilog='Examples:\n  sayso chat assistant\n  sayso chat support "Do you ship abroad?"',
    )
    parser.add_argument("agent", metavar="AGENT")
    parser.add_argument("message", metavar="MESSAGE", nargs="?", help="send only this")
    parser.add_argument("--conversation", metavar="ID", help="go on with a chat of yours")
    parser.add_argument("--draft", action="store_true", help="talk to the agent's draft")
    options = parser.parse_intermixed_args(argv)
    chat = _Chat(options.agent, options.conversation, options.draft, as_json)
    try:
        if options.message is not None or not sys.stdin.isatty():
            return chat.say(_piped() if options.message is None else options.message)
        _converse(chat)
        return OK
    finally:
        if chat.id and not options.conversation and not as_json:
            _note(f"To go on: sayso chat {options.agent} --conversation {chat.id}")


def _piped() -> str:
    try:
        return sys.stdin.buffer.read(arguments.LARGEST_FILE).decode()
    except UnicodeDecodeError:
        raise UsageError("The message is not UTF-8 text.") from None


def _converse(chat: "_Chat") -> None:
    with suppress(ImportError):
        import_module("readline")  # Gives `input` editing and history.
    _note("Ctrl-C stops a reply, and Ctrl-D leaves.")
    with suppress(EOFError):
        while True:
            if (message := input("> ")).strip():
                with suppress(KeyboardInterrupt):
                    chat.say(message)
    print()


class _Chat:
    def __init__(self, agent: str, conversation_id: str | None, draft: bool, as_json: bool) -> None:
        self.id = conversation_id
        self._opening = {"agent_id": agent, "draft": draft, "wait_seconds": 0}
        self._as_json = as_json
        self._draft = ""
        self._noted: set[tuple[str, bool]] = set()

    def say(self, message: str) -> int:
        self._noted.clear()
        posted = self._call("chat_with_agent", **self._opening, message=message)
        self.id = posted["conversation_id"]
        try:
            reply = self._follow(posted["message_number"])
        except KeyboardInterrupt:
            self._draft = ""
            self._call("stop_chat_turn")
            _note("\nStopped.")
            raise
        if self._as_json:
            print(json.dumps({"conversation_id": self.id, "reply": reply["text"], **reply}))
        elif reply["is_notice"]:
            _note(reply["text"])
        else:
            print(output.CONTROLS.sub("", reply["text"]), flush=True)
        return REFUSED if reply["is_notice"] else OK

    def _follow(self, number: int) -> Json:
        update: Json = {"cursor": str(number), "state": "working"}
        while True:
            was = update["state"]
            update = self._call(
                "follow_chat", cursor=update["cursor"], wait_seconds=api.POLL_SECONDS
            )
            for said in update["messages"]:
                if said["answers"]:
                    self._erase()
                    for call in said["tool_calls"]:
                        self._show_call(call)
                if said["answers"] >= number:
                    return dict(said)
            for event in update["events"]:
                if event["kind"] == "text":
                    self._write(event["text"])
                elif event["kind"] == "reset":
                    self._erase()
                else:
                    self._show_call(event["call"])
            if update["state"] == "waiting" != was:
                _note(WAITS)

    def _call(self, operation: str, **fields: object) -> Json:
        return api.result_of(operation, {"conversation_id": self.id, **fields})

    def _write(self, text: str) -> None:
        """Only a terminal can take text back, so a pipe gets nothing but finished replies."""
        if not sys.stdout.isatty() or self._as_json:
            return
        text = output.CONTROLS.sub("", text)
        # What has scrolled off cannot be erased, so a long draft goes on in a fresh screenful.
        if _rows(self._draft + text) >= shutil.get_terminal_size().lines:
            self._erase()
        self._draft += text
        print(text, end="", flush=True)

    def _erase(self) -> None:
        if self._draft:
            up = "\x1b[A" * (_rows(self._draft) - 1)
            print(f"\r{up}\x1b[J", end="", flush=True)
            self._draft = ""

    def _show_call(self, call: Json) -> None:
        if (call["call_id"], False) not in self._noted:
            if call["said"]:
                _note(call["said"])
            _note(_line(f"-> {call['name']} {json.dumps(call['arguments'], ensure_ascii=False)}"))
        has_result = call["result"] is not None
        if has_result and (call["call_id"], True) not in self._noted:
            _note(_line(f"<- {'failed: ' * call['is_error']}{call['result']}"))
        self._noted |= {(call["call_id"], False), (call["call_id"], has_result)}


def _rows(text: str) -> int:
    columns = shutil.get_terminal_size().columns
    widths = map(output.width_of, text.expandtabs().split("\n"))
    return sum(max(1, -(-width // columns)) for width in widths)


def _line(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"


def _note(text: str) -> None:
    print(output.CONTROLS.sub("", text), file=sys.stderr, flush=True)
