"""A request with the connector's own headers and secret."""

from base64 import b64encode
from typing import Any
from urllib.parse import quote, quote_plus

import httpx2

from connectors.kind import ConnectorFault, Link
from connectors.kinds.http.answers import read_answer
from connectors.kinds.http.exchange import NOBODY, Credentials, exchange
from connectors.kinds.http.settings import HttpSettings

# Hiding anything shorter would garble ordinary text.
MIN_HIDDEN_LENGTH = 8


async def send(link: Link, request: httpx2.Request, *, acts: bool) -> tuple[Any, httpx2.Response]:
    settings: HttpSettings = link.settings
    credentials = credentials_of(link)
    request.headers.setdefault("Accept", "application/json, */*;q=0.5")
    request.headers.update(settings.headers)
    response = await exchange(request, credentials, seconds=settings.timeout, acts=acts)
    return read_answer(response, credentials, settings.refusal, acts), response


def credentials_of(link: Link) -> Credentials:
    auth = link.settings.auth
    if auth.type == "none":
        return NOBODY
    if auth.type == "basic":
        user, password = link.secrets.get("username", ""), link.secrets.get("password", "")
        secret = b64encode(f"{user}:{password}".encode()).decode() if user else ""
        spellings = [secret, password or user]
    else:
        secret = link.secrets.get("token", "").strip()
        spellings = [secret, quote(secret, safe=""), quote_plus(secret)]
    if not secret or not (secret.isascii() and secret.isprintable()):
        message = "The connector's secret is missing, or is not one line of ASCII. Enter it again."
        raise ConnectorFault("lapsed", message, lapsed=True)
    hidden = tuple(text for text in dict.fromkeys(spellings) if len(text) >= MIN_HIDDEN_LENGTH)
    if auth.type == "query":
        return Credentials(query={auth.name: secret}, spellings=hidden)
    if auth.type == "header":
        return Credentials({auth.name: auth.prefix + secret}, spellings=hidden)
    return Credentials({"Authorization": f"{auth.type.title()} {secret}"}, spellings=hidden)
