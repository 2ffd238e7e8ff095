"""Tab completion. The shell asks `sayso completion -- WORDS`, so it always matches the server."""

from contextlib import suppress

from sayso.cli import SERVER_COMMANDS, api, arguments
from sayso.cli.api import Json
from sayso.cli.errors import OK, CommandError
from sayso.cli.help import OWN_COMMANDS, groups_of, takes_a_key

SCRIPTS = {
    "bash": """\
_sayso() {
    COMPREPLY=()
    while IFS= read -r word; do COMPREPLY+=("$word"); done \\
        < <(sayso completion -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _sayso sayso""",
    "zsh": """\
_sayso() {
    local -a found=(${(f)"$(sayso completion -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    if (( $#found )); then compadd -a found; else _files; fi
}
compdef _sayso sayso""",
    "fish": """\
function __sayso
    set -l typed (commandline --current-process --tokenize --cut-at-cursor)
    set -l last (commandline --current-token)
    set -l found (sayso completion -- $typed[2..] "$last" 2>/dev/null)
    if set -q found[1]; string join -- \\n $found; else; __fish_complete_path "$last"; end
end
complete --command sayso --no-files --arguments '(__sayso)'""",
}
_USAGE = """\
Print the script that completes commands, options and ids. Add one line to your shell's start-up:
  bash    eval "$(sayso completion bash)"
  zsh     eval "$(sayso completion zsh)"
  fish    sayso completion fish | source"""
_LISTS = {
    "agent_id": "list_agents",
    "connector_id": "list_connectors",
    "routine_id": "list_routines",
    "run_id": "list_routine_runs",
    "skill_id": "list_skills",
    "source_id": "list_knowledge_sources",
}


def main(argv: list[str]) -> int:
    if argv[:1] != ["--"]:
        parser = arguments.Parser("sayso completion", description=_USAGE)
        parser.add_argument("shell", choices=SCRIPTS)
        print(SCRIPTS[parser.parse_args(argv).shell])
        return OK
    *before, last = argv[1:] or [""]
    with suppress(CommandError):
        for word in sorted(_choices(before, last)):
            if word.startswith(last):
                print(word)
    return OK


def _choices(before: list[str], last: str) -> list[str]:
    match before:
        case []:
            with suppress(CommandError):
                return [*SERVER_COMMANDS, *OWN_COMMANDS, *_verbs(None)]
            return [*SERVER_COMMANDS, *OWN_COMMANDS]
        case ["completion"]:
            return list(SCRIPTS)
        case ["chat"]:
            return _ids("agent_id")
        case [command, *_] if command in SERVER_COMMANDS:
            from sayso.cli import server

            return server.words_after(before)
        case [group]:
            return list(_verbs(group).get(group, {}))
    group, verb, *rest = before
    options = [word for word in rest if word not in ("--json", "--follow")]  # They take no value.
    operation = _verbs(group).get(group, {}).get(verb)
    if operation is None or "input_schema" not in operation:
        return []
    fields = {arguments.flag(name): name for name in arguments.fields_of(operation)}
    if last.startswith("-"):
        return arguments.flags_of(operation)
    field = fields.get(options[-1]) if options else arguments.id_field(operation)
    return _values(field, arguments.fields_of(operation)[field]) if field else []


def _verbs(group: str | None) -> dict[str, Json]:
    groups = groups_of(api.read_contract(group))
    usable = {
        name: {v: o for v, o in each.items() if takes_a_key(o)} for name, each in groups.items()
    }
    return {name: verbs for name, verbs in usable.items() if verbs}


def _values(field: str, schema: Json) -> list[str]:
    if schema.get("type") == "boolean":
        return ["true", "false"]
    return [str(value) for value in schema.get("enum", [])] or _ids(field)


def _ids(field: str) -> list[str]:
    if field not in _LISTS:
        return []
    page = api.result_of(_LISTS[field], {"limit": 20 if field == "run_id" else 1000})
    return [item[field] for item in page["items"]]
