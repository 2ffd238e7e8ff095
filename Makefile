# Needs only Python and make. uv is used if it is on PATH, and otherwise installed under .tools/.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)

# Without cached bytecode, each of Sayso's processes takes seconds longer to start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint format reference

run: | $(UV)
	@$(UV) run --no-dev sayso serve $(ARGS)

test: | $(UV)
	$(UV) run pytest $(or $(ARGS),-n auto -m "not long")

lint: | $(UV)
	$(UV) run ruff check .
	$(UV) run ruff format --check .
	$(UV) run mypy
	$(UV) run lint-imports

format: | $(UV)
	$(UV) run ruff check --fix-only .
	$(UV) run ruff format .

reference: | $(UV)
	SAYSO_HOME=.tools/home $(UV) run manage.py print_reference > docs/reference.md

# Debian's Python may come with pip or with venv's copy of it, so either will do.
.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --upgrade --target .tools uv \
		|| { $(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv; }
