from django.urls import path

from agents.skills import views
from agents.skills.bundles import SKILL
from agents.skills.operations import delete_skill
from sayso.reviews.views.subjects import subject_delete, subject_list

_REVISION = "skills/<slug:slug>/revisions/<int:number>"
_DELETE = {"kind": SKILL, "operation": delete_skill}

urlpatterns = [
    path("skills/", subject_list, {"kind": SKILL}, name="skills"),
    path("skills/-/new/", views.new, name="new_skill"),
    path("skills/-/import/", views.import_skill, name="import_skill"),
    path("skills/<slug:slug>/", views.skill, name="skill"),
    path("skills/<slug:slug>/edit/", views.edit, name="edit_skill"),
    path("skills/<slug:slug>/remove-file/", views.remove_file, name="remove_skill_file"),
    path("skills/<slug:slug>/delete/", subject_delete, _DELETE, name="delete_skill"),
    path(f"{_REVISION}/contents/", views.contents, name="skill_contents"),
    path(f"{_REVISION}/export/", views.export, name="export_skill"),
]
