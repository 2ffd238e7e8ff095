from typing import Any

from django.core.management.base import BaseCommand

from sayso.registry.reference import reference


class Command(BaseCommand):
    help = "Print docs/reference.md."
    requires_system_checks = []

    def handle(self, *arguments: Any, **options: Any) -> str:
        return reference()
