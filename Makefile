PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo test lint verify benchmark e2e

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint constraints.txt --editable '.[dask,dev]'
	touch $@

demo: export TRIDENT_HOME := $(CURDIR)/.demo
demo: install
	$(BIN)/trident sync data/sample
	$(BIN)/trident search --limit 3 "why did we pick Postgres?"

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python scripts/write_reference.py --check

verify: install
	$(BIN)/pytest -m slow --numprocesses 2 --dist worksteal --durations 10

e2e: install
	scripts/install_openclaw.sh .cache/openclaw
	PATH="$(CURDIR)/.cache/openclaw/bin:$$PATH" $(BIN)/pytest -m e2e tests/e2e

benchmark: install
	$(if $(LOCOMO),,$(error Run `make benchmark LOCOMO=path/to/locomo10.json`; docs/benchmarks/README.md says where to get it))
	$(BIN)/python -m benchmarks.compare "$(LOCOMO)"
