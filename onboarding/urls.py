from django.urls import path

from onboarding.views import first_steps, gallery, samples, set_up

urlpatterns = [
    path("templates/", gallery.gallery, name="templates"),
    path("templates/<slug:template_id>/", gallery.template, name="template"),
    path("templates/<slug:template_id>/<slug:slug>/", set_up.set_up, name="template_set_up"),
    path("samples/add/", samples.add, name="add_samples"),
    path("samples/remove/", samples.remove, name="remove_samples"),
    path("first-steps/try/", first_steps.first_run, name="try_first_run"),
    path("first-steps/run/<slug:slug>/", first_steps.run_now, name="run_now"),
    path("first-steps/dismiss/", first_steps.dismiss, name="dismiss_checklist"),
]
