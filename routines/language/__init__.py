"""The routine language: pure functions over frozen models, with no Django and no database."""

from routines.language.analysis import Fanout, Leaf, analyse
from routines.language.durations import format_duration, parse_duration
from routines.language.expressions import Expression
from routines.language.inventory import AgentInfo, Inventory, ToolInfo
from routines.language.routine import Routine, prepare_input, uses
from routines.language.steps.agent import AgentStep
from routines.language.steps.ask import AskStep
from routines.language.steps.base import Step, walk
from routines.language.steps.batch import FOREVER, BatchStep
from routines.language.steps.child import RoutineStep
from routines.language.steps.condition import ConditionStep
from routines.language.steps.foreach import ForeachStep
from routines.language.steps.loop import LoopStep
from routines.language.steps.notify import NotifyStep
from routines.language.steps.parallel import ParallelStep
from routines.language.steps.poll import PollStep
from routines.language.steps.router import RouterStep
from routines.language.steps.script import ScriptStep
from routines.language.steps.sequence import SequenceStep
from routines.language.steps.tool import ToolStep
from routines.language.steps.value import ValueStep
from routines.language.steps.wait import WaitStep
from routines.language.templates import Template, as_text
from routines.language.validation import check_routine, load_routine

__all__ = [
    "FOREVER",
    "AgentInfo",
    "AgentStep",
    "AskStep",
    "BatchStep",
    "ConditionStep",
    "Expression",
    "Fanout",
    "ForeachStep",
    "Inventory",
    "Leaf",
    "LoopStep",
    "NotifyStep",
    "ParallelStep",
    "PollStep",
    "RouterStep",
    "Routine",
    "RoutineStep",
    "ScriptStep",
    "SequenceStep",
    "Step",
    "Template",
    "ToolInfo",
    "ToolStep",
    "ValueStep",
    "WaitStep",
    "analyse",
    "as_text",
    "check_routine",
    "format_duration",
    "load_routine",
    "parse_duration",
    "prepare_input",
    "uses",
    "walk",
]
