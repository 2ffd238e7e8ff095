"""A Telegram bot. It reads by long polling, which needs no public address."""

import re
from typing import Any

from pydantic import Field
from pydantic_core import to_json

from sales.messaging.channels.kind import Arrival, Blocked, ChannelKind, Fetched, Parcel
from sayso.inbox.channels.kinds.telegram import telegram_refusal
from sayso.inbox.channels.transport import WebAddress, post_json
from sayso.registry.shapes import Request

MAX_UNITS = 4096
_POLL_S = 20
_UNREAD = (
    *("photo", "document", "voice", "audio", "video", "video_note", "sticker", "animation"),
    *("location", "contact", "poll", "story", "checklist", "dice"),
)


class TelegramSettings(Request):
    api_url: WebAddress = Field(
        "https://api.telegram.org/", title="API address", description="For your own Bot API server."
    )


class Telegram(ChannelKind):
    label = "Telegram"
    guide = "A bot that you make with @BotFather. It answers private chats."
    Settings = TelegramSettings
    secret_label = "Bot token"
    fetches = True

    def addresses(self, settings: TelegramSettings) -> list[str]:
        return [settings.api_url]

    def check_secret(self, secret: str) -> None:
        if not re.fullmatch(r"\d+:[\w-]+", secret, re.ASCII):
            raise ValueError("A bot token is digits, a colon and letters. Copy it whole.")

    def split(self, text: str) -> list[str]:
        """Counted in UTF-16 units, of which an emoji takes two, and cut at a space if it can be."""
        parts = []
        while text := text.strip():
            part = (
                text[:MAX_UNITS].encode("utf-16-le")[: 2 * MAX_UNITS].decode("utf-16-le", "ignore")
            )
            if len(part) < len(text):
                cuts = (part.rfind(gap, len(part) // 2) for gap in ("\n", " "))
                part = part[: next((cut for cut in cuts if cut > 0), None)]
            parts.append(part)
            text = text[len(part) :]
        return parts

    async def send(self, settings: TelegramSettings, secret: str, parcel: Parcel) -> None:
        # With no `parse_mode`, nothing in the text is markup.
        await _call(settings, secret, "sendMessage", chat_id=parcel.address, text=parcel.text)

    def mailbox(self, settings: TelegramSettings, secret: str) -> str:
        return settings.api_url + secret.partition(":")[0]

    async def fetch(self, settings: TelegramSettings, secret: str, state: Any) -> Fetched:
        wanted = {"timeout": _POLL_S, "allowed_updates": ["message", "my_chat_member"]}
        updates = await _call(settings, secret, "getUpdates", offset=state or 0, **wanted)
        arrivals = [arrival for update in updates if (arrival := _arrival(update))]
        # An empty answer has confirmed the offset, and after a quiet week ids start anywhere.
        return Fetched(arrivals, updates[-1]["update_id"] + 1 if updates else 0)


async def _call(settings: TelegramSettings, token: str, method: str, **body: Any) -> Any:
    response = await post_json(f"{settings.api_url.rstrip('/')}/bot{token}/{method}", to_json(body))
    status = response.status_code
    try:
        answer = dict(response.json())
    except (ValueError, TypeError):
        answer = {}
    if answer.get("ok"):
        return answer["result"]
    if status == 403 and answer:
        raise Blocked("The customer has blocked the bot.", lasting=True)
    failure = telegram_refusal(response)
    failure.maybe_sent = not 300 <= status < 500
    raise failure


def _arrival(update: dict[str, Any]) -> Arrival | None:
    news = update.get("message") or update.get("my_chat_member")
    if not news or news["chat"]["type"] != "private":
        return None
    chat, key = news["chat"], f"{update['update_id']}:{news['date']}"
    if "new_chat_member" in news:
        has_left = news["new_chat_member"]["status"] == "kicked"
        return Arrival(str(chat["id"]), key, "", has_left=True) if has_left else None
    unread = [f"[A {kind}, which Sayso does not read.]" for kind in _UNREAD if kind in news]
    text = "\n".join(filter(None, [*unread[:1], news.get("text") or news.get("caption")]))
    name = " ".join(filter(None, [chat.get("first_name"), chat.get("last_name")]))
    return Arrival(str(chat["id"]), key, text, name) if text else None


KIND = Telegram()
