PYTHON ?= python3
BIN := .venv/bin
INSTALL := install --quiet --constraint constraints.txt
TORCH_FOR_CPUS := https://download.pytorch.org/whl/cpu
ROWS ?= peers
NPM := $(shell command -v npm)
WEB := examples/web/node_modules/.package-lock.json

.PHONY: demo test bench

demo: .venv/demo.installed
	$(BIN)/seqling demo

test: .venv/dev.installed $(if $(NPM),$(WEB))
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2 -rfEs

ifeq ($(DATA),)
bench:
	$(error Give the data folder: make bench DATA=FOLDER. See docs/benchmarks.md)
else
bench: .venv/dev.installed \
		$(if $(filter peers all,$(ROWS)),.venv-phonetisaurus/installed) \
		$(if $(filter export all,$(ROWS)),$(WEB))
	$(BIN)/python -m benchmarks "$(DATA)" $(ROWS) --keep build/bench
endif

.PRECIOUS: .venv/%.installed
.venv/%.installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@# On Linux the usual torch brings several GB of CUDA. A pip with its own sources is left to them.
	[ "$$(uname)" != Linux ] || $(BIN)/pip config list | grep -E 'index-url|find-links|no-index' >/dev/null \
		|| $(BIN)/pip $(INSTALL) torch --index-url $(TORCH_FOR_CPUS)
	$(BIN)/pip $(INSTALL) --editable ".[$*]"
	touch $@

$(WEB): examples/web/package-lock.json
	npm ci --prefix examples/web --ignore-scripts --no-audit --no-fund

.venv-phonetisaurus/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip $(INSTALL) phonetisaurus==0.3.0
	touch $@
