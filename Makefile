PYTHON ?= python3
BIN := .venv/bin
UV := .venv-uv/bin/uv
INSTALL := $(UV) pip install --quiet --compile-bytecode

.PHONY: demo test test-all check test-install install peers

demo: .venv/installed
	$(BIN)/lowgate train 6dof --recipe quick --run-id demo --force
	$(BIN)/lowgate report results/demo -o results/demo/report.html

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow"

test-all: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs a wheel, and then the last commit by its git URL, and uses each outside the checkout.
test-install: $(UV)
	UV=$(abspath $(UV)) tests/install.sh

install: .venv/installed

# The peers of the benchmarks. sbx-rl needs an older JAX, so it has an environment of its own.
peers: $(UV)
	$(UV) venv --quiet --clear .venv-peers
	$(INSTALL) --python .venv-peers --editable ".[box2d]" --requirement benchmarks/peers.txt
	$(UV) venv --quiet --clear .venv-sbx
	$(INSTALL) --python .venv-sbx sbx-rl "gymnasium[box2d]"

# Any Python can install uv, which finds or downloads the one that .python-version names.
# This runs outside the checkout, where pyenv would refuse to start without that version.
$(UV):
	cd / && $(PYTHON) -m venv "$(CURDIR)/.venv-uv"
	.venv-uv/bin/python -m pip install --quiet --disable-pip-version-check uv

.venv/created: .python-version | $(UV)
	$(UV) venv --quiet --clear --seed .venv
	ln -s ../../$(UV) $(BIN)/uv
	touch $@

.venv/installed: pyproject.toml .venv/created
	$(INSTALL) --python .venv --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --python .venv --editable ".[dev]"
	touch $@
