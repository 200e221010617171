PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
STUB_ROOT := .
SDK_STUBS := clients/kernelgate/v1
GATEWAY := services/kernelgate_server/gateway
PROTOC := PATH="$(CURDIR)/.venv-stubs/bin:$$PATH" python -m grpc_tools.protoc -Iprotos

.PHONY: demo bench test test-cluster test-image check stubs format

demo: .venv/server  ## Train the four workloads and write a page of their answers
	$(BIN)/kernelgate demo

test: .venv/dev  ## Run the tests that need no outside server
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

test-cluster: .venv/dev  ## Install PostgreSQL, Kubernetes and the other outside servers, and test against them
	tests/cluster/install.sh
	$(BIN)/pytest -m cluster

test-image: .venv/dev  ## Build the image on a bare Debian and get an answer from it; needs root
	tests/cluster/install.sh
	$(BIN)/pytest -m image

bench: .venv/dev  ## Install the peers, and time Kernelgate beside them
	$(BIN)/python $(PIP_INSTALL) --editable ".[server,dev,bench]"
	$(BIN)/python -m benchmarks $(ONLY)

check: .venv/dev .venv-stubs/ready  ## Lint, check types and imports, and fail on stale stubs
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint protos
	$(BIN)/buf format --diff --exit-code protos
	$(MAKE) --no-print-directory stubs STUB_ROOT=build/stubs
	diff --recursive --exclude=__pycache__ build/stubs/$(SDK_STUBS) $(SDK_STUBS)
	diff --recursive --exclude=__pycache__ build/stubs/$(GATEWAY)/inference $(GATEWAY)/inference

stubs: .venv-stubs/ready  ## Generate the Python stubs from the protos
	for folder in $(STUB_ROOT)/$(SDK_STUBS) $(STUB_ROOT)/$(GATEWAY)/inference; do \
		mkdir -p $$folder && rm -f $$folder/*_pb2* && touch $$folder/__init__.py; done
	$(PROTOC) protos/kernelgate/v1/*.proto --python_out=$(STUB_ROOT)/clients --mypy_out=quiet:$(STUB_ROOT)/clients \
		--grpc_python_out=$(STUB_ROOT)/clients --mypy_grpc_out=quiet:$(STUB_ROOT)/clients
	$(PROTOC) protos/inference/*.proto --python_out=$(STUB_ROOT)/$(GATEWAY) --mypy_out=quiet:$(STUB_ROOT)/$(GATEWAY)

format: .venv/dev  ## Format the code and the protos
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format
	$(BIN)/buf format --write protos

.venv/server: pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python $(PIP_INSTALL) --editable ".[server]"
	touch $@

.venv/dev: .venv/server
	$(BIN)/python $(PIP_INSTALL) --editable ".[server,dev]"
	touch $@

.venv-stubs/ready: protos/toolchain.txt
	$(PYTHON) -m venv .venv-stubs
	.venv-stubs/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
