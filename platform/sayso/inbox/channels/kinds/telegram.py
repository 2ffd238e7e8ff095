import re
from contextlib import suppress
from typing import Any

from pydantic import Field, SecretStr, field_validator
from pydantic_core import to_json

from sayso.inbox.channels.message import Message
from sayso.inbox.channels.transport import Transport, Undelivered, WebAddress, refusal

# The limit is 4,096 UTF-16 units, and a character can take two.
_ROOM = 2048
_ADVICE = {
    "Unauthorized": "Telegram does not know this bot token. Enter it again.",
    "Not Found": "Telegram does not know this bot token. Enter it again.",
    "Conflict": "Another program reads this bot's messages, or it has a webhook. Stop that one.",
    "chat not found": "The bot does not know this chat. Check its id, and write to the bot first.",
    "Forbidden": "The bot may not write there. Start a chat with it, or add it to the group.",
}


class Telegram(Transport):
    label = "Telegram"
    guide = "Make a bot with @BotFather, then write to it or add it to your group."
    secrets_go_to = ("api_url",)

    bot_token: SecretStr = Field(title="Bot token")
    chat_id: str = Field(title="Chat id", description="A number, or a channel's @name.")
    api_url: WebAddress = Field(
        "https://api.telegram.org/", title="API address", description="For your own Bot API server."
    )

    @field_validator("bot_token")
    @classmethod
    def _fits_in_a_path(cls, token: SecretStr) -> SecretStr:
        if not re.fullmatch(r"\d+:[\w-]+", token.get_secret_value(), re.ASCII):
            raise ValueError("A bot token is digits, a colon and letters. Copy it whole")
        return token

    @property
    def destination(self) -> str:
        return f"chat {self.chat_id}"

    async def send(self, message: Message) -> None:
        # With no `parse_mode`, nothing in the text is markup.
        body = {
            "chat_id": self.chat_id,
            "text": message.text(_ROOM),
            "link_preview_options": {"is_disabled": True},
        }
        url = f"{self.api_url.rstrip('/')}/bot{self.bot_token.get_secret_value()}/sendMessage"
        await self.post(url, to_json(body))

    def refusal_in(self, response: Any) -> Undelivered:
        return telegram_refusal(response)


def telegram_refusal(response: Any) -> Undelivered:
    failure = refusal(response, _ADVICE)
    with suppress(ValueError, LookupError, TypeError):
        failure.wait = float(response.json()["parameters"]["retry_after"])
    with suppress(ValueError, LookupError, TypeError):
        moved_to = int(response.json()["parameters"]["migrate_to_chat_id"])
        message = f"The group has become a supergroup. Change the chat id to {moved_to}."
        return Undelivered(message, lasting=True)
    return failure
