from django.urls import path

from agents.knowledge import views
from agents.knowledge.operations import delete_knowledge_source
from agents.knowledge.sources import SOURCE
from sayso.reviews.views.subjects import subject_delete, subject_list

_REVISION = "sources/<slug:slug>/revisions/<int:number>"
_DELETE = {"kind": SOURCE, "operation": delete_knowledge_source}

urlpatterns = [
    path("sources/", subject_list, {"kind": SOURCE}, name="sources"),
    path("sources/-/new/", views.new, name="new_source"),
    path("sources/-/search/", views.search, name="search_sources"),
    path("sources/<slug:slug>/", views.source, name="source"),
    path("sources/<slug:slug>/edit/", views.edit, name="edit_source"),
    path("sources/<slug:slug>/delete/", subject_delete, _DELETE, name="delete_source"),
    path(f"{_REVISION}/contents/", views.contents, name="source_contents"),
    path(f"{_REVISION}/export/", views.export, name="export_source"),
]
