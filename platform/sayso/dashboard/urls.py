from django.urls import path

from sayso.dashboard.views import home, manual, search

urlpatterns = [
    path("", home.home, name="home"),
    path("search/", search.search, {"template": "dashboard/search/page.html"}, name="search"),
    path(
        "search/suggestions/",
        search.search,
        {"template": "dashboard/search/_suggestions.html"},
        name="search_suggestions",
    ),
    path("docs/", manual.contents, name="manual"),
    path("docs/<slug:name>/", manual.read, name="manual_page"),
    path("docs/<slug:name>.md", manual.read, {"raw": True}, name="manual_markdown"),
]
