from django.urls import path

from routines.views import editor, listing, routines, runbook

urlpatterns = [
    path("routines/", listing.routines, name="routines"),
    # No slug starts with a hyphen, so a routine may be named "new".
    path("routines/-/new/", editor.new, name="new_routine"),
    path("routines/-/completions/", editor.completions, name="routine_completions"),
    path("docs/routine.schema.json", editor.schema, name="routine_schema"),
    path("routines/<slug:slug>/", routines.routine, name="routine"),
    path("routines/<slug:slug>/runbook/", runbook.runbook, name="runbook"),
    path("routines/<slug:slug>/edit/", editor.edit, name="edit_routine"),
    path("routines/<slug:slug>/switch/", routines.switch, name="switch_routine"),
    path("routines/<slug:slug>/delete/", routines.delete, name="delete_routine"),
]
