from django.dispatch import receiver

from agents.memory.models import AgentFile
from sayso.reviews.models import Subject
from sayso.reviews.signals import subject_deleted


@receiver(subject_deleted)
def remove_files(subject: Subject, **_: object) -> None:
    AgentFile.objects.filter(agent=subject).delete()
