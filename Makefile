PYTHON_VERSION := $(shell cat .python-version)
PYTHON := python$(PYTHON_VERSION)
SOURCES := pyproject.toml setup.py $(shell find featurize runtime -name '*.pyx' -o -name '*.pxd')
# An existing environment gets the same versions as a new one.
PIP_INSTALL := -m pip install --quiet --upgrade --upgrade-strategy eager

.PHONY: demo test install-check browser chemprop require-python

demo: .venv/installed
	.venv/bin/osc-screen examples/acceptors.smi examples/donors.smi -o preds.csv
	@cut -d, -f2-5,9,17,18 preds.csv

test: .venv/installed-dev browser
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	OMP_NUM_THREADS=1 .venv/bin/pytest --numprocesses 2

install-check: require-python
	.ci/install-check $(PYTHON)

# The pages are tested in it.
browser:
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
		|| (apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium) \
		|| echo "Install chromium to test the pages."

# The benchmarks' peer, which needs another RDKit than we do.
chemprop: require-python
	$(PYTHON) -m venv --clear .venv-chemprop
	.venv-chemprop/bin/python $(PIP_INSTALL) chemprop==2.3.1

require-python:
	@$(PYTHON) --version 2>/dev/null | grep -qF 'Python $(PYTHON_VERSION).' || { echo \
		"Install Python $(PYTHON_VERSION), for example with 'uv python install $(PYTHON_VERSION)'," \
		"or give its path: make PYTHON=/path/to/python$(PYTHON_VERSION)" >&2; exit 1; }

# Recreate .venv if it is missing, broken, or from another Python version.
ifeq ($(findstring (python $(PYTHON_VERSION)),$(shell .venv/bin/pip --version 2>/dev/null)),)
.venv/pyvenv.cfg: require-python
	$(PYTHON) -m venv --clear .venv
endif

.venv/installed: $(SOURCES) .venv/pyvenv.cfg
	.venv/bin/python $(PIP_INSTALL) --editable .
	touch $@

.venv/installed-dev: $(SOURCES) .venv/pyvenv.cfg
	.venv/bin/python $(PIP_INSTALL) --editable '.[dev]'
	touch $@ .venv/installed
