"""A form for each kind of artifact. Its fields have the names of the shape's."""

from typing import Any

from django import forms

from agents.guidance.shapes import Shape
from sayso.bounded import read_yaml_field
from sayso.errors import Invalid
from sayso.yaml_text import as_yaml

_TESTS = ("workflow", "field", "equals", "contains", "above", "below")


def _text(label: str | None = None, help_text: str = "", rows: int = 0) -> forms.CharField:
    widget = forms.Textarea({"rows": rows}) if rows else None
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


def _tick(label: str, help_text: str = "") -> forms.BooleanField:
    return forms.BooleanField(label=label, help_text=help_text, required=False)


class Lines(forms.Field):
    def __init__(self, label: str, help_text: str = "One on each line.", rows: int = 3) -> None:
        widget = forms.Textarea({"rows": rows})
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        return [line.strip() for line in (value or "").splitlines() if line.strip()]


class ArtifactForm(forms.Form):
    base_revision = forms.IntegerField(widget=forms.HiddenInput, required=False)
    title = forms.CharField(max_length=200)

    @classmethod
    def initial_of(cls, shape: Shape) -> dict[str, Any]:
        fields = shape.model_dump(mode="json")
        for name, value in fields.items():
            if isinstance(value, list) and isinstance(cls.base_fields.get(name), forms.CharField):
                fields[name] = "\n".join(value)
        return fields

    def artifact(self) -> dict[str, Any]:
        return {
            # Browsers send a textarea's line ends as CRLF, whatever was typed.
            name: value.replace("\r\n", "\n") if isinstance(value, str) else value
            for name, value in self.cleaned_data.items()
            if name not in ("base_revision", "kept_evidence")
        }


class QAForm(ArtifactForm):
    title = None  # type: ignore[assignment]
    question = forms.CharField()
    answer = _text(help_text="Left empty, the entry waits for an owner and is never used.", rows=5)
    variants = Lines("Other ways of asking it", "One on each line. They help it to be found.")
    missing_information = _text("What is missing", "While there is no answer.", rows=2)

    def artifact(self) -> dict[str, Any]:
        fields = super().artifact()
        if fields["answer"]:
            return fields | {"status": "answered", "missing_information": ""}
        return fields | {"status": "needs_owner_input"}


class ProcedureForm(ArtifactForm):
    when = _text("When it applies", "Such as: a customer wants their money back.")
    instructions = _text(rows=6)
    steps = Lines("Steps", "One on each line, in order.", 5)


class WorkflowForm(ArtifactForm):
    when = _text("When the agent should start it", "Such as: a customer wants a quote.")
    words = Lines("Words that start it at once")
    intro = _text("Opening words")
    steps = forms.CharField(
        label="Fields",
        max_length=100_000,
        widget=forms.Textarea({"rows": 14}),
        help_text=(
            "A YAML list. Each has a name, a prompt and a type: text, email, phone, number, "
            "integer, date, yes_no, choice (with choices) or message. To branch, give next: a "
            "later field or end, or one for each choice. Also: required, min, max, retry."
        ),
        initial=(
            "- name: full_name\n  prompt: What is your name?\n"
            "- name: email\n  prompt: Where can we write to you?\n  type: email\n"
        ),
    )
    completion = _text("Closing words")
    hand_over = _tick("Hand the conversation to a person afterwards")

    @classmethod
    def initial_of(cls, shape: Shape) -> dict[str, Any]:
        steps = shape.model_dump(mode="json", exclude_defaults=True)["fields"]
        return super().initial_of(shape) | {"steps": as_yaml(steps)}

    def artifact(self) -> dict[str, Any]:
        fields = super().artifact()
        text = fields.pop("steps")
        try:
            steps = read_yaml_field(text, as_text=True)
        except Invalid as refusal:
            raise Invalid.at("steps", refusal.message) from None
        return fields | {"fields": steps, "completion": fields["completion"] or None}


class AlertForm(ArtifactForm):
    words = Lines("The customer writes", "One on each line. refund* also matches refunded.")
    judgment = _text("Or a model judges that", "Such as: the customer is upset. One call a turn.")
    no_answer = _tick("Or the agent finds no answer")
    field = _text("Or this field of a workflow is answered", "Its name, such as budget.")
    workflow = _text("In the workflow", "Its key. Left empty, any.")
    equals = _text("With exactly")
    contains = _text("Containing")
    above = forms.FloatField(required=False)
    below = forms.FloatField(required=False)
    hand_over = _tick("Hand the conversation to a person", "The agent falls silent.")
    reply = _text("What the customer is told on a handover")

    @classmethod
    def initial_of(cls, shape: Shape) -> dict[str, Any]:
        fields = super().initial_of(shape)
        test = fields["form_value"] or {}
        if isinstance(test.get("equals"), bool):
            test["equals"] = "yes" if test["equals"] else "no"
        return fields | dict(test)

    def artifact(self) -> dict[str, Any]:
        fields = super().artifact()
        test = {name: value for name in _TESTS if (value := fields.pop(name)) not in (None, "")}
        return fields | {"form_value": test or None}


class VoiceForm(ArtifactForm):
    title = None  # type: ignore[assignment]
    tone = _text(help_text="Such as: warm, brief and plain.")
    guidance = _text(rows=6)
    avoid = Lines("Never")


class ToolRequirementForm(ArtifactForm):
    description = _text("What the tool must do", "Name no provider.", rows=3)
    status = forms.ChoiceField(
        label="Until a tool is bound",
        choices=[
            ("needs_setup", "The agent says that it cannot"),
            ("human_review", "The request goes to the inbox"),
        ],
    )


FORMS: dict[str, type[ArtifactForm]] = {
    "qa": QAForm,
    "procedure": ProcedureForm,
    "workflow": WorkflowForm,
    "alert": AlertForm,
    "voice": VoiceForm,
    "tool_requirement": ToolRequirementForm,
}
