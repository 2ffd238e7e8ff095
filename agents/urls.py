from django.urls import path

from agents.config import AGENT
from agents.library import views as library
from agents.operations.agents import delete_agent
from agents.views import agents, providers
from sayso.reviews.views.subjects import subject_delete, subject_list

_DELETE = {"kind": AGENT, "operation": delete_agent}

urlpatterns = [
    path("agents/", subject_list, {"kind": AGENT}, name="agents"),
    # No slug starts with a hyphen, so an agent or a provider may be named "new".
    path("agents/-/new/", agents.new, name="new_agent"),
    path("agents/-/library/", library.library, name="agent_library"),
    path("agents/<slug:slug>/reset/", library.reset, name="reset_agent"),
    path("agents/<slug:slug>/", agents.agent, name="agent"),
    path("agents/<slug:slug>/edit/", agents.edit, name="edit_agent"),
    path("agents/<slug:slug>/delete/", subject_delete, _DELETE, name="delete_agent"),
    path("models/", providers.providers, name="providers"),
    path("models/-/new/", providers.new, name="new_provider"),
    path("models/-/allow/", providers.allow, name="allow_address"),
    path("models/-/disallow/", providers.disallow, name="disallow_address"),
    path("models/-/delete-alias/", providers.delete_alias, name="delete_alias"),
    path("models/<slug:slug>/", providers.provider, name="provider"),
    path("models/<slug:slug>/edit/", providers.edit, name="edit_provider"),
    path("models/<slug:slug>/delete/", providers.delete, name="delete_provider"),
]
