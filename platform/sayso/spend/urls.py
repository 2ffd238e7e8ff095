from django.urls import path

from sayso.spend import views

urlpatterns = [
    path("spend/", views.spend, name="spend"),
    path("spend/ledger.csv", views.ledger_csv, name="ledger_csv"),
    path("spend/stop/", views.stop, name="stop_everything"),
    path("spend/resume/", views.resume, name="resume_everything"),
]
