PYTHON ?= python3
BIN := .venv/bin
INSTALL := install --quiet --constraint constraints.txt
TORCH_FOR_CPUS := https://download.pytorch.org/whl/cpu
ROWS ?= peers
NPM := $(shell command -v npm)
JS := js/node_modules/.installed

.PHONY: demo test lint pytest bench

demo: .venv/demo.installed
	$(BIN)/seqling demo

test: lint pytest

lint: .venv/dev.installed $(if $(NPM),$(JS))
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(if $(NPM),npm run --silent --prefix js lint,@echo "No npm: the JavaScript is not checked.")

pytest: .venv/dev.installed $(if $(NPM),$(JS))
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -q -n 2 --dist worksteal -rfEs

ifeq ($(DATA),)
bench:
	$(error Give the data folder: make bench DATA=FOLDER. See docs/benchmarks.md)
else
bench: .venv/bench.installed \
		$(if $(filter peers peers-french all,$(ROWS)),.venv-phonetisaurus/installed) \
		$(if $(filter javascript small-words all,$(ROWS)),$(JS))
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

$(JS): js/package-lock.json
	npm ci --prefix js --ignore-scripts --no-audit --no-fund --loglevel error
	touch $@

.venv-phonetisaurus/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip $(INSTALL) phonetisaurus==0.3.0
	touch $@
