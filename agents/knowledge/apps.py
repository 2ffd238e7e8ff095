from django.apps import AppConfig


class KnowledgeConfig(AppConfig):
    name = "agents.knowledge"

    def ready(self) -> None:
        from sayso.dashboard.search import FIND_SUBJECTS, register_search
        from sayso.reviews.kinds import KINDS
        from sayso.runs.programs import ENDINGS, PROGRAMS
        from sayso.sweeps import register_duty

        register_search("sources", FIND_SUBJECTS, "q", kind="source")
        KINDS["source"] = "agents.knowledge.kind.SourceKind"
        PROGRAMS["embedding"] = "agents.knowledge.embedding.embed_edition"
        ENDINGS["embedding"] = "agents.knowledge.embedding.report_failure"
        register_duty("agents.knowledge.editions.keep_tidy")
