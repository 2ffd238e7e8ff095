from django.apps import apps
from django.urls import include, path

from agents.conversations.urls import chat_sockets
from sayso.monitoring.views import metrics
from sayso.runs.consumers import RunProgress
from sayso.runs.health import healthz

handler400 = "sayso.dashboard.views.errors.bad_request"
handler403 = "sayso.dashboard.views.errors.forbidden"
handler404 = "sayso.dashboard.views.errors.not_found"

urlpatterns = [
    path("", include("sayso.dashboard.urls")),
    path("", include("sayso.accounts.urls")),
    path("", include("routines.automation.urls")),
    path("", include("sayso.inbox.urls")),
    path("", include("sayso.spend.urls")),
    path("", include("sayso.installation.urls")),
    path("", include("sayso.reviews.urls")),
    path("", include("sayso.runs.urls")),
    path("", include("agents.urls")),
    path("", include("agents.guidance.urls")),
    path("", include("agents.conversations.urls")),
    path("", include("agents.knowledge.urls")),
    path("", include("agents.memory.urls")),
    path("", include("agents.skills.urls")),
    path("", include("routines.urls")),
    path("", include("sales.messaging.urls")),
    path("", include("sales.urls")),
    path("", include("design_sessions.urls")),
    path("", include("onboarding.urls")),
    path("connectors/", include("connectors.urls")),
    path("notifications/", include("sayso.inbox.channels.urls")),
    path("api/v1/", include("sayso.registry.urls")),
    path("", include("mcp_gateway.urls")),
    path("healthz", healthz),
    path("metrics", metrics),
]
if apps.is_installed("django.contrib.admin"):
    urlpatterns.append(path("admin/", include("sayso.staff.urls")))

socket_urlpatterns = [
    path("ws/runs/<uuid:run_id>/", RunProgress.as_asgi()),
    *chat_sockets,
]
