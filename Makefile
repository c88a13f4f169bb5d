PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
PROTOC := PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m grpc_tools.protoc -Iproto
BENCH := PYTHONPATH=tests:deploy/local $(BIN)/python benchmarks
TRITON := .tools/triton/.ready
STUBS ?= services

.PHONY: setup demo test lint stubs bench soak cluster train tools

setup: $(READY)

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q torch==2.13.0
	$(BIN)/pip install -q -e '.[dev]'
	touch $@

demo: $(READY)
	$(BIN)/python examples/demo.py out

test: $(READY)
	$(BIN)/pytest -n 2 --dist loadgroup

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

stubs: $(READY)
	$(PROTOC) --python_out=$(STUBS) --grpc_python_out=$(STUBS) \
		--mypy_out=quiet:$(STUBS) --mypy_grpc_out=quiet:$(STUBS) proto/glyphpress/v1/*.proto

bench: $(READY) $(TRITON)
	$(BENCH)/bench.py
	$(BENCH)/sheets.py
	$(BENCH)/layouts.py
	$(BENCH)/calls.py
	$(BENCH)/serving.py

soak: $(READY) $(TRITON)
	$(BENCH)/soak.py

cluster: $(READY) $(TRITON)
	$(BIN)/python deploy/local/cluster.py

# Trains further from the shipped weights: make train DATA=fonts MINUTES=60
MINUTES ?= 60
train: $(READY)
	$(BIN)/glyphpress train mxfont --data '$(DATA)' --out runs/mxfont --minutes $(MINUTES)

# What some tests need beyond the package. Without it they are skipped.
tools: .tools/fontbakery/.ready .tools/conda/.ready $(TRITON)

.tools/conda/.ready:
	micromamba create -q -y -p '$(CURDIR)/.tools/conda' -c conda-forge buf docker-compose etcd grpcurl \
		kubernetes-client=1.34 kubernetes-helm kubernetes-server=1.34
	touch $@

.tools/fontbakery/.ready:
	$(PYTHON) -m venv .tools/fontbakery
	.tools/fontbakery/bin/pip install -q fontbakery
	touch $@

# NVIDIA's wheel holds a real Triton server, for Linux on x86-64.
$(TRITON): | $(READY)
	$(BIN)/pip install -q --no-deps --upgrade --target .tools/triton nvidia-pytriton==0.7.0
	touch $@
