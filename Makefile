PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
APT := $(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq

.PHONY: demo test test-slow test-oldest test-engines test-ssh lint check bench docs samples screenshot
.PRECIOUS: .venv/.installed-%

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-%: .venv/.installed
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

.venv-oldest/.installed: pyproject.toml scripts/oldest_versions.py
	$(PYTHON) -m venv .venv-oldest
	$(PYTHON) scripts/oldest_versions.py > .venv-oldest/constraints.txt
	.venv-oldest/bin/python -m pip install --quiet --constraint .venv-oldest/constraints.txt --editable '.[test]'
	touch $@

demo: .venv/.installed
	$(BIN)/tui-calib --demo

test: .venv/.installed-dev
	$(BIN)/python -m compileall -q tui_calib
	$(BIN)/pytest -q -n auto

test-slow: .venv/.installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto -m slow

# The oldest NumPy and SciPy have no wheels beyond Python 3.12.
test-oldest: .venv-oldest/.installed
	OMP_NUM_THREADS=1 .venv-oldest/bin/pytest -q -rfEs -n auto -m 'not engines and not ssh' --ignore tests/tui --ignore tests/test_docs.py

test-engines: .venv/.installed-engines
	ls /usr/lib/postgresql/*/bin/initdb || { $(APT) postgresql; }
	test -x /usr/sbin/mariadbd || { $(APT) mariadb-server; }
	command -v java || { $(APT) default-jre-headless; }
	$(BIN)/pytest -q -m engines tests/export/test_engines.py

test-ssh: .venv/.installed-dev
	test -x /usr/sbin/sshd && command -v ssh || { $(APT) openssh-server openssh-client; }
	$(BIN)/pytest -q -m ssh tests/tui/test_ssh.py

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

check: lint test

# MCGrad goes without its dependencies: its defaults run without Ax.
bench: .venv/.installed-bench
	$(BIN)/python -m pip install --quiet --no-deps mcgrad==0.1.5
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.app
	$(BIN)/python -m benchmarks.rows
	$(BIN)/python -m benchmarks.sources
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.selection
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.classes
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.guarantees
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.gate
	$(BIN)/python -m pip install --quiet nannyml==0.13.1 statsmodels lifelines scikit-survival
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.outcomes
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.expected
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.promises
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.honesty
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.verdict
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.false_rates
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.design
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.defaults
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.notices
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.segment_finding
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.segments

docs: .venv/.installed
	$(BIN)/python scripts/make_docs.py

samples: .venv/.installed
	$(BIN)/python scripts/make_sample_data.py

screenshot: .venv/.installed
	$(BIN)/python scripts/make_screenshot.py
