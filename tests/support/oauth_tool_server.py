"""The tool server behind OAuth. Its authorization server consents at once, and rotates tokens."""

import asyncio
from base64 import urlsafe_b64encode
from hashlib import sha256
from secrets import token_hex
from urllib.parse import urlencode

from aiohttp import web

from tests.support.tool_server import ToolServer


class OAuthToolServer(ToolServer):
    def __init__(self):
        super().__init__()
        self.access_tokens, self.refresh_tokens = set(), set()
        self.refreshes = self.refusals = 0
        self.refresh_after = 0
        """A refresh is not answered until there have been this many refusals."""
        self.revoked = []
        self.needs_scope, self.scopes = None, []
        """A scope that only a call says it needs, and those of the latest consent."""
        self._challenges = {}

    def authorize(self, owner, connector_id="shop"):
        """As the owner's browser would. Gives the page on which that ends."""
        link = owner.call("start_connector_authorization", connector_id=connector_id)["url"]
        return owner.http.get(link, follow_redirects=True)

    def connect(self, owner, connector_id="shop"):
        owner.call("create_connector", connector_id=connector_id, kind="mcp", url=self.url)
        self.authorize(owner, connector_id)
        return owner.call("confirm_connector", connector_id=connector_id)

    def routes(self):
        return [
            *super().routes(),
            web.get("/.well-known/oauth-protected-resource/mcp", self._resource),
            web.get("/.well-known/oauth-authorization-server", self._metadata),
            web.post("/register", self._register),
            web.get("/authorize", self._consent),
            web.post("/token", self._token),
            web.post("/revoke", self._revoke),
        ]

    def refusal(self, request):
        if request.headers.get("Authorization", "").removeprefix("Bearer ") in self.access_tokens:
            return None
        self.refusals += 1
        metadata = f"{self.origin}/.well-known/oauth-protected-resource/mcp"
        challenge = f'Bearer error="invalid_token", resource_metadata="{metadata}"'
        return web.Response(status=401, headers={"WWW-Authenticate": challenge})

    async def _call(self, request, params):
        if self.needs_scope in (None, *self.scopes):
            return await super()._call(request, params)
        challenge = f'Bearer error="insufficient_scope", scope="{self.needs_scope}"'
        return web.Response(status=403, headers={"WWW-Authenticate": challenge})

    async def _resource(self, request):
        return web.json_response({"resource": self.url, "authorization_servers": [self.origin]})

    async def _metadata(self, request):
        paths = {
            "authorization": "authorize",
            "token": "token",
            "registration": "register",
            "revocation": "revoke",
        }
        endpoints = {f"{name}_endpoint": f"{self.origin}/{path}" for name, path in paths.items()}
        supported = {
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
        }
        return web.json_response({"issuer": self.origin, **endpoints, **supported})

    async def _register(self, request):
        return web.json_response(await request.json() | {"client_id": token_hex(8)}, status=201)

    async def _consent(self, request):
        self._challenges[code := token_hex(8)] = request.query["code_challenge"]
        self.scopes = request.query.get("scope", "").split()
        answer = urlencode({"code": code, "state": request.query["state"]})
        raise web.HTTPFound(f"{request.query['redirect_uri']}?{answer}")

    async def _token(self, request):
        form = await request.post()
        if form["grant_type"] == "refresh_token":
            self.refreshes += 1
            is_good = form["refresh_token"] in self.refresh_tokens
            self.refresh_tokens.discard(form["refresh_token"])
            await asyncio.sleep(0.2)  # Long enough for others to find the token expired too.
            while self.refusals < self.refresh_after:
                await asyncio.sleep(0.02)
        else:
            proof = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest())
            is_good = self._challenges.pop(form["code"], None) == proof.decode().rstrip("=")
        if not is_good:
            return web.json_response({"error": "invalid_grant"}, status=400)
        self.access_tokens.add(access := token_hex(16))
        self.refresh_tokens.add(refresh := token_hex(16))
        tokens = {"access_token": access, "refresh_token": refresh}
        return web.json_response({"token_type": "Bearer", "expires_in": 3600, **tokens})

    async def _revoke(self, request):
        self.revoked.append((await request.post())["token"])
        return web.Response()
