"""The filter boxes of lists that grow long."""

import pytest

from tests.design_sessions.conftest import ALERT, Design
from tests.sales.messaging.desk import Visitor, chats, open_channel
from tests.support.pages import read


def order(owner, word):
    client = owner.call("upsert_client", name=f"{word} Cafe")["id"]
    owner.call("upsert_order", client_id=client, title="Bread")


def titled_order(owner, word):
    client = owner.call("upsert_client", name="Cafe")["id"]
    owner.call("upsert_order", client_id=client, title=f"{word} jam")


def conversation(owner, word):
    visitor = Visitor(open_channel(owner, name=word))
    visitor.says("Hello")
    visitor.hears()
    owner.call("upsert_client", id=chats(owner)[0]["client_id"], name=f"{word} Cafe")


def chat(owner, word):
    owner.call("chat_with_agent", agent_id="assistant", message=f"About {word}")


def design(owner, word):
    Design(owner, agent_id="assistant", title=word, alerts=[ALERT])


def connector(owner, word):
    owner.call("create_connector", connector_id=word, kind="sales")


def file(owner, word):
    owner.call("save_agent_file", agent_id="assistant", path=f"notes/{word}.md", text="Ripe.")


@pytest.mark.parametrize(
    ("add", "paths"),
    [
        (order, ["/orders/"]),
        (titled_order, ["/orders/"]),
        (conversation, ["/conversations/", "/outbox/"]),
        (chat, ["/chats/"]),
        (design, ["/designs/"]),
        (connector, ["/connectors/"]),
        (file, ["/agents/assistant/folder/"]),
    ],
)
def test_a_list_is_narrowed_by_words(owner, add, paths):
    add(owner, "quince")
    add(owner, "medlar")

    for path in paths:
        narrowed = read(owner, f"{path}?query=QUIN")
        assert "quince" in narrowed
        assert "medlar" not in narrowed
        assert "Nothing matches" in read(owner, f"{path}?query=damson")
