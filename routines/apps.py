from django.apps import AppConfig


class RoutinesConfig(AppConfig):
    name = "routines"

    def ready(self) -> None:
        from connectors.emitting import LISTENERS, WATCHERS
        from sales.erasing.traces import TRACES, Trace
        from sayso.dashboard.search import FIND_SUBJECTS, register_search
        from sayso.reviews.kinds import KINDS
        from sayso.runs.programs import PROGRAMS
        from sayso.sweeps import register_duty

        register_search("routines", FIND_SUBJECTS, "q", kind="routine")
        KINDS["routine"] = "routines.kind.RoutineKind"
        KINDS["import"] = "routines.configuration.kind.ImportKind"
        PROGRAMS["routine"] = "routines.interpreter.run_routine"
        LISTENERS.append("routines.automation.events.emitted")
        WATCHERS.append("routines.automation.lifecycle.follow_connector")
        TRACES.append(Trace("routines.Claim", "routine__account", ("key", "item"), "claimed_at"))
        TRACES.append(
            Trace(
                "routines.TriggerEvent",
                "trigger__account",
                ("detail", "payload"),
                then="routines.automation.events.forget",
            )
        )
        register_duty("routines.automation.duty.watch")
