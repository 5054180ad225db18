PYTHON ?= python3
BIN := .venv/bin
INSTALL := install --quiet --constraint constraints.txt
ROWS ?= peers
WEB := examples/web/node_modules/.package-lock.json

.PHONY: demo test bench

demo: .venv/demo.installed
	$(BIN)/seqling demo

test: .venv/dev.installed $(WEB)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2

ifeq ($(DATA),)
bench:
	$(error Give the data folder: make bench DATA=FOLDER. See docs/benchmarks.md)
else
bench: .venv/dev.installed \
		$(if $(filter peers all,$(ROWS)),.venv-opennmt/installed .venv-phonetisaurus/installed) \
		$(if $(filter export all,$(ROWS)),$(WEB))
	$(BIN)/python -m benchmarks "$(DATA)" $(ROWS) --keep build/bench
endif

.PRECIOUS: .venv/%.installed
.venv/%.installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip $(INSTALL) --editable ".[$*]"
	touch $@

$(WEB): examples/web/package-lock.json
	npm ci --prefix examples/web --ignore-scripts --no-audit --no-fund

.venv-opennmt/installed: benchmarks/opennmt-requirements.txt constraints.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip $(INSTALL) --requirement $<
	$(@D)/bin/pip $(INSTALL) --no-deps OpenNMT-py==3.5.1
	touch $@

.venv-phonetisaurus/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip $(INSTALL) phonetisaurus==0.3.0
	touch $@
