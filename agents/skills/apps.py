from django.apps import AppConfig


class SkillsConfig(AppConfig):
    name = "agents.skills"

    def ready(self) -> None:
        from sayso.dashboard.search import FIND_SUBJECTS, register_search
        from sayso.reviews.kinds import KINDS

        register_search("skills", FIND_SUBJECTS, "q", kind="skill")
        KINDS["skill"] = "agents.skills.kind.SkillKind"
