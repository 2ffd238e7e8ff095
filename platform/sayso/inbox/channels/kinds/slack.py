from html import escape
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field
from pydantic_core import to_json

from sayso.inbox.channels.message import Message
from sayso.inbox.channels.transport import SecretAddress, Transport, Undelivered, refusal

_GONE = "Slack no longer has this webhook. Add a new one, and enter its URL."
_FORBIDDEN = "An administrator of the workspace does not let this webhook post to its channel."
_ADVICE = {
    **dict.fromkeys(("no_service", "no_active_hooks", "invalid_token", "no_team"), _GONE),
    **dict.fromkeys(("action_prohibited", "posting_to_general_channel_denied"), _FORBIDDEN),
    "channel_is_archived": "Its channel is archived. Add a webhook for another channel.",
    "channel_not_found": "Its channel is gone. Add a webhook for another channel.",
}


class Slack(Transport):
    label = "Slack"
    guide = "In a Slack app of yours, turn on Incoming Webhooks and add one for the channel."

    url: SecretAddress = Field(title="Webhook URL")

    @property
    def destination(self) -> str:
        return urlsplit(self.url.get_secret_value()).hostname or ""

    async def send(self, message: Message) -> None:
        # Mentions and labelled links are written in angle brackets, so escaping disarms them.
        text = escape(message.text(3500), quote=False)
        body = {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        await self.post(self.url.get_secret_value(), to_json(body))

    def refusal_in(self, response: Any) -> Undelivered:
        return refusal(response, _ADVICE)
