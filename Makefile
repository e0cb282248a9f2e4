# Every target does its own set-up, in .venv. For another Python: make demo PYTHON=python3.12

PYTHON = python3
JOBS = 2
VENV = .venv
BIN = $(VENV)/bin

# Where Slurm is installed, every start of Snakemake would ask for its controller.
WITHOUT_SLURM = SLURM_CONF=/dev/null

# Container images often set this, and each of the many short jobs would compile its modules again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-consumers test-models test-s3 test-wheel test-cluster test-lowest lint reference graph

demo: $(VENV)/has-base
	$(BIN)/snakemake -j $(JOBS)

test: $(VENV)/has-test
	$(WITHOUT_SLURM) $(BIN)/pytest -n $(JOBS)

test-consumers: $(VENV)/has-consumers $(VENV)/has-espnet
	$(WITHOUT_SLURM) $(BIN)/pytest -n $(JOBS) --dist loadfile -m 'consumers and not models' tests/consumers

test-models: $(VENV)/has-consumers
	$(WITHOUT_SLURM) $(BIN)/pytest -m models

# Needs SeaweedFS's `weed`: on PATH, in $SEAWEEDFS_BIN or in .seaweedfs/bin.
test-s3: $(VENV)/has-test
	$(WITHOUT_SLURM) $(BIN)/pytest -m s3 tests/s3

test-wheel: $(VENV)/has-test
	$(WITHOUT_SLURM) $(BIN)/pytest -m wheel tests/install

# Needs root, and Debian's slurmctld, slurmd, slurm-client and munge.
test-cluster: $(VENV)/has-test
	$(BIN)/pytest -m slurm tests/cluster

# The demo and each audio format, with every dependency at its lower bound. Needs Python 3.11.
test-lowest: $(VENV)/created
	$(PYTHON) -m venv --without-pip $(VENV)/lowest
	$(BIN)/python tools/lowest_versions.py >$(VENV)/lowest/constraints.txt
	$(BIN)/python -m pip --python $(VENV)/lowest/bin/python install --quiet --no-compile \
	    --constraint $(VENV)/lowest/constraints.txt --editable . pytest
	$(WITHOUT_SLURM) $(VENV)/lowest/bin/pytest tests/audio/test_formats.py tests/audio/test_fork.py \
	    tests/results/test_open_results.py::test_the_manuals_examples_print_what_it_says

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/lint-imports --no-cache
	$(BIN)/python tools/import_circles.py
	$(BIN)/mypy

reference: $(VENV)/has-base
	$(BIN)/python tools/reference.py

# Needs Graphviz.
graph: $(VENV)/has-base
	$(BIN)/python tools/rule_graph.py

# The pip that comes with Python 3.11 takes twice as long to install.
$(VENV)/created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
	    found=$$($(PYTHON) --version 2>&1) || found="not there"; \
	    echo "Arkwright needs Python 3.11 or later, and $(PYTHON) is $$found." \
	        "Name another, as in: make demo PYTHON=python3.12" >&2; \
	    exit 1; }
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade pip
	@touch $@

$(VENV)/has-base: $(VENV)/created pyproject.toml
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

# With only what recognition imports: its own list would replace torch and NumPy.
# With typeguard 4.8, ESPnet's own collate function fails its type checks.
$(VENV)/has-espnet: $(VENV)/has-consumers
	$(BIN)/python -m pip install --quiet --no-compile --no-deps espnet==202511 cloudpickle \
	    decorator editdistance einops joblib lazy_loader librosa msgpack opt_einsum pooch scipy \
	    torch_complex 'typeguard<4.8'
	@touch $@

# Python compiles the modules that are used; compiling all of torch would take longer.
$(VENV)/has-%: $(VENV)/created pyproject.toml
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[$*]'
	@touch $@
