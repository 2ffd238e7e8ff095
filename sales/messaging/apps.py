from collections.abc import Callable
from typing import Any

from django.apps import AppConfig
from django.utils.module_loading import import_string

_SERVICES = "sales.messaging.services"


class MessagingConfig(AppConfig):
    name = "sales.messaging"

    def ready(self) -> None:
        from agents.conversations.services import message_added
        from agents.guidance.channels import CHANNEL_LISTS
        from sales import signals
        from sales.erasing.traces import CHAT_PROGRAMS, TRACES, Trace
        from sayso.dashboard.search import FIND_SUBJECTS, register_search
        from sayso.reviews.kinds import KINDS
        from sayso.runs.programs import ENDINGS, PROGRAMS
        from sayso.sweeps import register_sweep

        register_search("channels", FIND_SUBJECTS, kind="channel")
        register_search("rules", FIND_SUBJECTS, kind="rule")
        KINDS["channel"] = "sales.messaging.kinds.ChannelReview"
        KINDS["rule"] = "sales.messaging.kinds.RuleReview"
        PROGRAMS["follow_up"] = "sales.messaging.for_agents.write_follow_up"
        ENDINGS["follow_up"] = f"{_SERVICES}.follow_ups.written"
        CHAT_PROGRAMS.append("follow_up")
        TRACES.append(Trace("messaging.Outgoing", "account", ("subject", "text")))
        CHANNEL_LISTS.append(f"{_SERVICES}.inspection.channels_of")
        register_sweep("sales.messaging.sweep.sweep")
        message_added.connect(_lazily("replies.pass_on"), weak=False)
        signals.order_placed.connect(_lazily("silences.settle"), weak=False)
        signals.opted_out.connect(_lazily("opt_outs.withdraw_outreach"), weak=False)
        signals.client_erased.connect(_lazily("opt_outs.forget"), weak=False)


def _lazily(path: str) -> Callable[..., None]:
    def receiver(**arguments: Any) -> None:
        import_string(f"{_SERVICES}.{path}")(**arguments)

    return receiver
