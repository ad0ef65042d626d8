PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet
# Copied or compiled at install time. The Python sources are used in place.
INSTALLED := setup.py pyproject.toml CMakeLists.txt package.xml \
	$(shell find action cmake config hardware launch msg srv -type f -not -name '*.pyc')

export ROS_AUTOMATIC_DISCOVERY_RANGE ?= LOCALHOST
# Left by another ROS environment, these would put its libraries in place of ours.
unexport _ROS_WHEELS_BOOTSTRAP_COMPLETE PYTHONPATH

.PHONY: install demo lint test clean

install: $(VENV)/.installed

demo: install
	$(BIN)/cognizer demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	$(BIN)/pytest

clean:
	rm -rf $(VENV) build *.egg-info

$(VENV)/.requirements: requirements.txt
	@$(PYTHON) -c 'import ensurepip, os, sys, sysconfig; \
		sys.exit(sys.version_info < (3, 10) or \
		not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' || \
		{ echo "Python 3.10+ is needed, with venv and its headers (Debian: python3-venv python3-dev)."; exit 1; }
	$(PYTHON) -m venv $(VENV)
	$(PIP) install --no-deps --use-pep517 --requirement requirements.txt
	touch $@

$(VENV)/.installed: $(VENV)/.requirements $(INSTALLED)
	@echo "Compiling the ROS interfaces; this takes a minute or two."
	$(PIP) install --no-deps --no-build-isolation --editable .
	touch $@
