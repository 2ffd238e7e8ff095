from django.urls import path

from onboarding.views import samples

urlpatterns = [
    path("samples/add/", samples.add, name="add_samples"),
    path("samples/remove/", samples.remove, name="remove_samples"),
]
