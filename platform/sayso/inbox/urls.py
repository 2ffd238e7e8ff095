from django.urls import path

from sayso.inbox.views import entries

urlpatterns = [
    path("inbox/", entries.inbox, name="inbox"),
    path("inbox/dismiss/", entries.dismiss_several, name="dismiss_entries"),
    path("inbox/<uuid:entry_id>/dismiss/", entries.dismiss, name="dismiss_entry"),
    path("inbox/<uuid:entry_id>/pass/", entries.pass_on, name="pass_entry"),
    path("inbox/<uuid:entry_id>/table.csv", entries.table_csv, name="inbox_csv"),
]
