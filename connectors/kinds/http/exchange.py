"""One request with its redirects, and what each way of failing says about the other side."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import httpx2

from connectors.kind import RATE_LIMITED, ConnectorFault
from connectors.kinds.http.pool import client_for
from sayso.outbound.guard import BlockedAddress
from sayso.outbound.retrying import asked_wait
from sayso.outbound.transport import ResponseTooLarge

MAX_BYTES = 4 * 2**20
MAX_REDIRECTS = 5
MAX_DETAIL = 2000
CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
"""An answer's header → the request's that asks for the content only if it has changed."""
_UNNAMED_WAIT_S = 60.0


@dataclass(frozen=True, repr=False)
class Credentials:
    headers: Mapping[str, str] = field(default_factory=dict)
    query: Mapping[str, str] = field(default_factory=dict)
    spellings: tuple[str, ...] = ()
    """The secret, in each form in which a server may repeat it."""

    def hide(self, text: str) -> str:
        for spelling in self.spellings:
            text = text.replace(spelling, "[secret]")
        return text

    def removed_from(self, url: httpx2.URL) -> httpx2.URL:
        for name in self.query.keys() & url.params.keys():
            url = url.copy_remove_param(name)
        return url


NOBODY = Credentials()


def origin(url: httpx2.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


async def exchange(
    request: httpx2.Request,
    credentials: Credentials = NOBODY,
    *,
    seconds: float,
    acts: bool = False,
    max_bytes: int = MAX_BYTES,
    may_visit: Callable[[httpx2.URL], bool] = lambda _: True,
) -> httpx2.Response:
    """The successful answer. `acts` says that the request may change something."""
    server = request.url.netloc.decode()
    # A GET that was redirected may have done its work first. Other methods are only followed when
    # the answer says that they were not carried out.
    answered = False
    try:
        async with asyncio.timeout(seconds), client_for(acts=acts, max_bytes=max_bytes) as client:
            url = request.url
            for _ in range(MAX_REDIRECTS + 1):
                hop = _hop(request, url, credentials, seconds)
                hop.extensions["send_once"] = acts
                response = await client.send(hop)
                if not response.has_redirect_location or not _follows(request, response):
                    return _successful(response, credentials, server, acts, answered)
                answered = acts and response.status_code in (302, 303)
                url = credentials.removed_from(url.join(response.headers["Location"]))
                has_secret = credentials.hide(str(url)) != str(url)
                if (has_secret and origin(url) != origin(request.url)) or not may_visit(url):
                    break
    except BlockedAddress as blocked:
        raise ConnectorFault("blocked_address", blocked.message, maybe_done=answered) from None
    except ResponseTooLarge:
        message = f"The answer of {server} is larger than the limit of {max_bytes >> 20} MB."
        raise ConnectorFault("too_large", message, maybe_done=acts) from None
    except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
        message, detail = f"{server} cannot be reached.", credentials.hide(str(error))
        raise ConnectorFault(
            "unreachable", message, detail, transient=True, maybe_done=answered
        ) from None
    except (TimeoutError, httpx2.TimeoutException):
        message = f"{server} did not finish its answer within {seconds:g} seconds."
        raise ConnectorFault("timeout", message, transient=True, maybe_done=acts) from None
    except (httpx2.UnsupportedProtocol, httpx2.InvalidURL, httpx2.RemoteProtocolError):
        message = f"{server} redirected to something that is not a web address."
        raise ConnectorFault("redirected", message, maybe_done=acts) from None
    except httpx2.HTTPError as error:
        message, detail = f"The connection to {server} broke.", credentials.hide(str(error))
        raise ConnectorFault(
            "disconnected", message, detail, transient=True, maybe_done=acts
        ) from None
    message = f"{server} redirected more than {MAX_REDIRECTS} times, or to an address not allowed."
    raise ConnectorFault("redirected", message, credentials.hide(str(url)), maybe_done=answered)


def _hop(
    first: httpx2.Request, url: httpx2.URL, credentials: Credentials, seconds: float
) -> httpx2.Request:
    headers = httpx2.Headers({"User-Agent": "Sayso"})
    if origin(url) == origin(first.url):
        headers.update(first.headers)
        headers.update(credentials.headers)
        url = url.copy_merge_params(credentials.query) if credentials.query else url
    timeout = httpx2.Timeout(seconds, connect=min(10, seconds / 2)).as_dict()
    return httpx2.Request(
        first.method, url, headers=headers, content=first.read(), extensions={"timeout": timeout}
    )


def _follows(request: httpx2.Request, response: httpx2.Response) -> bool:
    if request.method in ("GET", "HEAD"):
        return True
    target = response.url.join(response.headers["Location"])
    return response.status_code in (307, 308) and origin(target) == origin(request.url)


def _successful(
    response: httpx2.Response, credentials: Credentials, server: str, acts: bool, answered: bool
) -> httpx2.Response:
    status = response.status_code
    # To a write, "See Other" means that it is done.
    if response.is_success or status == 303:
        return response
    if status == 304 and any(name in response.request.headers for name in CONDITIONS.values()):
        return response
    wait = asked_wait(response.headers)
    if wait is None and status in (403, 429) and "secondary rate limit" in response.text:
        wait = _UNNAMED_WAIT_S  # GitHub may ban a token that comes back sooner.
    # 529, as from Notion, turns a request away before any work.
    limited = status in (429, 529) or (status == 403 and wait is not None)
    broke = status >= 500 and status not in (501, 529)
    # To a repeated idempotency key, "Conflict" means that the first request is still at work.
    busy = status == 409 and "Idempotency-Key" in response.request.headers
    lapsed = status == 401 and credentials is not NOBODY and response.url.netloc.decode() == server
    code, advice = "not_found" if status in (404, 410) else "http_error", ""
    if lapsed:
        code, advice = "lapsed", " It no longer takes the secret. Enter a new one."
    elif limited:
        code, advice = RATE_LIMITED, " It asks for fewer requests."
    elif response.is_redirect:
        code, advice = "redirected", " A write is not sent on to another address."
    transient = limited or broke or busy or status == 408
    if not limited and (advised := response.headers.get("Stripe-Should-Retry")):
        transient = advised == "true"
    raise ConnectorFault(
        code,
        f"{server} answered {status} {httpx2.codes.get_reason_phrase(status)}".strip()
        + f".{advice}",
        credentials.hide(response.text)[:MAX_DETAIL],
        maybe_done=answered or (acts and (broke or busy or status == 302)),
        transient=transient,
        lapsed=lapsed,
        retry_after=wait,
    )
