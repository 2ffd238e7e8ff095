from django.apps import AppConfig


class ReviewsConfig(AppConfig):
    name = "sayso.reviews"

    def ready(self) -> None:
        from sayso.dashboard.search import register_search

        register_search("reviews", "sayso.reviews.views.search.find_reviews")
