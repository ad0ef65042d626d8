PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet
# Copied or compiled at install time. The Python sources are used in place.
INSTALLED := setup.py pyproject.toml CMakeLists.txt package.xml \
	$(shell find action cmake config hardware launch msg srv -type f -not -name '*.pyc')

CONDA ?= $(firstword $(shell for tool in micromamba mamba conda; do command -v $$tool; done; true))

export COGNIZER_GAZEBO ?= $(abspath $(VENV))/gazebo
export ROS_AUTOMATIC_DISCOVERY_RANGE ?= LOCALHOST
export GZ_IP ?= 127.0.0.1
NGSPICE := $(abspath $(VENV))/ngspice
export PATH := $(PATH):$(NGSPICE)/bin
# Left by another ROS environment, these would put its libraries in place of ours.
unexport _ROS_WHEELS_BOOTSTRAP_COMPLETE PYTHONPATH

.PHONY: install demo gazebo ngspice sim lint test benchmark results campaign oracle soak model-benchmark clean

install: $(VENV)/.installed

demo: install
	$(BIN)/cognizer demo

gazebo: $(COGNIZER_GAZEBO)/bin/gz
	@echo "Gazebo is in $(COGNIZER_GAZEBO)"

ngspice: | $(VENV)/.requirements
	@command -v ngspice >/dev/null || { test -n "$(CONDA)" && $(CONDA) create --yes --quiet \
		--prefix $(NGSPICE) --override-channels --channel conda-forge ngspice-exe=41; }

sim: install gazebo
	$(BIN)/cognizer demo boxes

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Where CI is set, a test whose simulator is missing fails. Elsewhere it is skipped, and says so.
test: lint
	@for simulator in gazebo ngspice; do $(MAKE) --no-print-directory $$simulator || \
		{ echo "$$simulator COULD NOT BE SET UP, so its tests cannot run."; test -z "$$CI" || exit 1; }; done
	$(BIN)/pytest --numprocesses 2 --dist worksteal

benchmark: install
	$(PIP) install --no-deps --use-pep517 --requirement benchmarks/requirements.txt
	$(BIN)/python benchmarks/compare.py --plot docs/speed.png
	$(BIN)/python benchmarks/order.py
	$(BIN)/python benchmarks/optimum.py
	$(BIN)/python benchmarks/timings.py
	$(BIN)/python benchmarks/width.py
	$(BIN)/python benchmarks/line.py
	$(BIN)/python benchmarks/big_store.py

campaign: install
	$(BIN)/python benchmarks/campaign.py virtual 10800
	$(BIN)/python benchmarks/campaign.py real 240

oracle: install
	$(BIN)/python benchmarks/procedures.py virtual 50000 --first 100000 --processes 2
	$(BIN)/python benchmarks/procedures.py real 300 --first 100000 --processes 2

soak: install
	$(BIN)/python benchmarks/soak.py bench 10000
	$(BIN)/python benchmarks/soak.py rover 2000

results: install
	$(PIP) install --no-deps --use-pep517 --requirement benchmarks/requirements.txt
	$(BIN)/python benchmarks/results.py --plots docs
	$(BIN)/python benchmarks/results.py --only learning --tasks "large board" --seeds 100

MODEL ?= smollm2:360m
MODEL_URL ?= $(if $(filter anthropic:%,$(MODEL)),,http://127.0.0.1:11434/v1)

model-benchmark: install
	$(BIN)/python benchmarks/translation.py --model="$(MODEL)" --model-url="$(MODEL_URL)"

clean:
	rm -rf $(VENV) build *.egg-info

$(COGNIZER_GAZEBO)/bin/gz: | $(VENV)/.requirements
	@test -n "$(CONDA)" || { echo "Gazebo needs micromamba, mamba or conda on the PATH."; exit 1; }
	@echo "Installing Gazebo from conda-forge: 3.5 GB."
	$(CONDA) create --yes --quiet --prefix $(COGNIZER_GAZEBO) --override-channels \
		--channel conda-forge --file gazebo-requirements.txt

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
