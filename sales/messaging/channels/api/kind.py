"""For any other system: it posts customers' messages, and reads or is sent the answers."""

from pydantic import Field
from pydantic_core import to_json

from sales.messaging.channels.kind import ChannelKind, Parcel
from sayso.inbox.channels.kinds.webhook import signed_headers
from sayso.inbox.channels.transport import WebAddress, post_json, refusal
from sayso.registry.shapes import Request


class ApiSettings(Request):
    callback_url: WebAddress | None = Field(
        None, title="Callback URL", description="Each message for a customer is posted here."
    )


class Api(ChannelKind):
    label = "API"
    guide = "Your own server passes messages on, from SMS, an app or anything else."
    Settings = ApiSettings
    secret_label = "Channel key"
    makes_secret = True

    def pushes(self, settings: ApiSettings) -> bool:
        return settings.callback_url is not None

    async def send(self, settings: ApiSettings, secret: str, parcel: Parcel) -> None:
        body = to_json(
            {
                "message_id": parcel.id,
                "customer_id": parcel.address,
                "from": "person" if parcel.by_person else "agent",
                "text": parcel.text,
                "unsubscribe_url": parcel.unsubscribe_url or None,
            }
        )
        headers = signed_headers(secret.encode(), str(parcel.id), body)
        response = await post_json(str(settings.callback_url), body, headers)
        if not response.is_success:
            failure = refusal(response)
            failure.maybe_sent = response.status_code >= 500 and response.status_code != 503
            raise failure


KIND = Api()
