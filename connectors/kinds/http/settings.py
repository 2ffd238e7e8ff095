"""How an HTTP API is described. The catalog's entries are written in the same terms."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from connectors.signatures import SCHEMES
from connectors.tools import Effect
from sayso.registry.shapes import Request
from sayso.schemas import check_schema

MAX_TOOLS = 200
PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")
# These belong to the connection or to `auth`, so neither settings nor arguments may set them.
RESERVED_HEADERS = re.compile(
    r"(proxy-)?authorization|cookie|host|connection|content-(length|type)|transfer-encoding"
    r"|x-(http-)?method(-override)?|.*(api-?key|secret|(auth|access|private)-token)",
    re.IGNORECASE,
)


def web_address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("an address starts with https:// or http:// and a host")
    if "@" in parts.netloc or re.search(r"[\s\\]", text):
        raise ValueError("an address holds no user, password, space or backslash")
    return text


def _base_address(text: str) -> str:
    if "?" in text or "#" in text:
        raise ValueError("the base address has no query; for a secret in the query, use `auth`")
    return text.rstrip("/")


def leaves_its_place(path: str) -> bool:
    """Whether a server could read a step up out of this path, with or without decoding it."""
    return any(re.fullmatch(r"\.\.?(;.*)?", part) for part in re.split(r"[/\\]", unquote(path)))


def request_path(text: str) -> str:
    if not re.fullmatch(r"/[^?#\s\\]*", text) or leaves_its_place(text):
        raise ValueError('a path starts with "/" and has no "?", "#", ".." or space')
    return text


def _ordinary_header(name: str) -> str:
    if RESERVED_HEADERS.fullmatch(name):
        raise ValueError(f"{name} cannot be set here; a secret header belongs in `auth`")
    return name


def _schema(schema: dict[str, Any]) -> dict[str, Any]:
    if problems := check_schema(schema):
        raise ValueError(str(problems[0]))
    return schema


def _scheme(name: str) -> str:
    if name not in SCHEMES:
        raise ValueError(f"the signature schemes are {', '.join(SCHEMES)}")
    return name


WebAddress = Annotated[str, StringConstraints(max_length=2000), AfterValidator(web_address)]
Path = Annotated[str, AfterValidator(request_path)]
Token = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]{1,100}$")]
HeaderName = Annotated[Token, AfterValidator(_ordinary_header)]
HeaderText = Annotated[str, StringConstraints(pattern=r"^[ -~]*$", max_length=1000)]
ToolName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
Schema = Annotated[dict[str, Any], AfterValidator(_schema)]
Method = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]
ListStyle = Literal["repeat", "brackets", "comma"]


class Auth(Request):
    """Where the secret goes. The owner enters the secret itself in the dashboard."""

    type: Literal["none", "bearer", "header", "basic", "query"] = "none"
    name: Token | None = Field(None, description="The header or the query parameter.")
    prefix: HeaderText = Field("", description='Text before the secret, such as "Token ".')
    label: str = Field("API key", max_length=100)

    @model_validator(mode="after")
    def _named(self) -> Self:
        if self.type in ("header", "query") and not self.name:
            raise ValueError(f"give the `name` of the {self.type} that carries the secret")
        return self


class Paging(Request):
    """Places in an answer are dotted paths, such as `data.-1.id`.

    With neither `cursor` nor `next_url`, the next page is that of the Link header.
    """

    items: str = Field("", description="Where the list is. Empty if it is the whole answer.")
    cursor: str | None = Field(None, description="Where the next page's cursor is.")
    argument: str | None = Field(None, description="The parameter that takes that cursor.")
    next_url: str | None = Field(None, description="Where the next page's address is.")
    more: str | None = Field(None, description="A field that is false on the last page.")
    cut_short: str | None = Field(None, description="A field that is set if the list ends early.")

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if bool(self.cursor) != bool(self.argument) or (self.cursor and self.next_url):
            raise ValueError("give `cursor` with `argument`, or `next_url`, or neither")
        return self


class Refusal(Request):
    """How the API reports an error in an answer whose status is 200."""

    unless: str | None = Field(None, description="A field that is true on success.")
    reason: str = Field(description="The field with the error. Without `unless`, empty on success.")
    lapsed: list[str] = Field([], description="Reasons that mean the secret no longer works.")
    transient: list[str] = []
    maybe_done: list[str] = []


class DefinedRequest(Request):
    description: str = Field("", max_length=2000)
    method: Method = "GET"
    path: Path = Field(description="Each {name} in it is a required argument.")
    path_arguments: dict[str, Schema] = {}
    query: dict[str, Schema] = {}
    headers: dict[HeaderName, Schema] = {}
    body: dict[str, Schema] = {}
    required: list[str] = []
    encoding: Literal["json", "form"] = "json"
    effect: Effect | None = Field(None, description="A suggestion; by default, the method's.")
    paging: Paging | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        in_path = set(PLACEHOLDER.findall(self.path))
        names = [*in_path, *self.query, *self.headers, *self.body]
        if self.paging:
            names.append("cursor")
        if twice := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"more than one argument is named {', '.join(sorted(twice))}")
        if unknown := {*self.required} - {*names} or self.path_arguments.keys() - in_path:
            raise ValueError(f"no argument is named {', '.join(sorted(unknown))}")
        if self.body and self.method in ("GET", "HEAD"):
            raise ValueError(f"a {self.method} has no body; use `query`")
        return self


class Subscribing(Request):
    """A POST that makes a webhook, a GET that lists them, and a DELETE of `path`/ID."""

    path: Path = Field(description="Each {name} in it is a parameter of the events.")
    body: dict[str, Any] = Field(description="The values {url}, {secret} and {event} are filled.")
    encoding: Literal["json", "form"] = "json"
    id_field: str = "id"
    signing_field: str | None = Field(None, description="Where the answer has the API's own key.")


class Webhooks(Request):
    signature: Annotated[str, AfterValidator(_scheme)] | None = None
    events: dict[Token, str] = Field(description="The sender's name for each → a description.")
    subscribe: Subscribing | None = None


class HttpSettings(Request):
    url: Annotated[WebAddress, AfterValidator(_base_address)] = Field(
        description="The API's base address. Requests go only here, whatever a document says."
    )
    auth: Auth = Auth()
    headers: dict[HeaderName, HeaderText] = Field({}, description="Sent with every request.")
    check: Path | None = Field(None, description="A GET that a probe makes to try the secret.")
    openapi_url: WebAddress | None = None
    openapi: str | dict[str, Any] | None = Field(None, description="The document, JSON or YAML.")
    operations: list[str] = Field(
        [],
        max_length=MAX_TOOLS,
        description='Which to offer: a name, "tag:NAME" or "GET /path", each with * for any text.',
    )
    paging: Paging | None = Field(None, description="How the document's lists page.")
    requests: dict[ToolName, DefinedRequest] = Field({}, max_length=MAX_TOOLS)
    lists: ListStyle = Field("repeat", description="a=1&a=2, a[0]=1&a[1]=2 or a=1,2.")
    idempotency_header: HeaderName | None = Field(
        None, description="Only if the API does a POST or PATCH once for each value of it."
    )
    refusal: Refusal | None = None
    webhooks: Webhooks | None = None
    timeout: float = Field(60, gt=0, le=600, description="Seconds for one whole call.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.openapi and self.openapi_url:
            raise ValueError("give `openapi` or `openapi_url`, not both")
        if not (self.openapi or self.openapi_url or self.requests or self.webhooks):
            raise ValueError(
                "`url` is the API's base address; also give `openapi_url`, `openapi` or `requests`"
            )
        return self
