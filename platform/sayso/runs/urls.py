from django.urls import path

from sayso.runs.views import listing, questions, run

urlpatterns = [
    path("runs/", listing.runs, name="runs"),
    path("runs/<uuid:run_id>/", run.run, name="run"),
    path("runs/<uuid:run_id>/items.csv", run.items_csv, name="run_items_csv"),
    path("runs/<uuid:run_id>/output.csv", run.output_csv, name="run_csv"),
    path("runs/<uuid:run_id>/cancel/", run.cancel, name="cancel_run"),
    path("runs/<uuid:run_id>/retry/", run.retry, name="retry_run"),
    path("questions/<uuid:question_id>/", questions.question, name="question"),
]
