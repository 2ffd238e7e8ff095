from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from sayso.accounts.grants import Grant
from sayso.accounts.operations.audit import export_audit_events, list_audit_events
from sayso.accounts.scopes import Role
from sayso.dashboard.forms import submit
from sayso.dashboard.pages import page
from sayso.dashboard.tables import csv_response


class FilterForm(forms.Form):
    actor = forms.CharField(label="Who", required=False)
    action = forms.CharField(label="Action", required=False)
    target = forms.CharField(label="Acted on", required=False)
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))


@page(Role.OWNER)
def audit(request: HttpRequest, grant: Grant) -> HttpResponse:
    form = FilterForm(request.GET)
    events = submit(form, grant, list_audit_events, cursor=request.GET.get("cursor"))
    return render(request, "accounts/audit.html", {"form": form, "events": events})


@page(Role.OWNER)
def export(request: HttpRequest, grant: Grant) -> HttpResponse:
    form = FilterForm(request.GET)
    if not (exported := submit(form, grant, export_audit_events)):
        return render(request, "accounts/audit.html", {"form": form}, status=400)
    response = csv_response("sayso-audit.csv")
    response.write(exported.csv)
    return response
