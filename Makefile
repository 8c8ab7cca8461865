PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
CONTRACTS := $(wildcard protos/intonaco/v1/*.proto)

# Make would expand a $ in the path, and the shell would split it: pass it on as it was typed.
override SURVEY := $(value SURVEY)
export SURVEY

.PHONY: setup demo lint test test-full failure-test bench

setup: .venv/installed

.venv/installed: pyproject.toml protos/build.py $(CONTRACTS)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: setup
	@test -n "$$SURVEY" || $(BIN)/intonaco taps simulate --out demo-output/simulated-wall --overwrite --server ''
	@$(BIN)/intonaco up --data demo-output/mesh --port 0 -- \
		$(BIN)/intonaco taps map "$${SURVEY:-demo-output/simulated-wall}" --out demo-output/map --overwrite --artwork demo

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers auto
	$(BIN)/lint-imports
	mkdir -p build
	$(BIN)/python protos/build.py build/contracts.binpb
	$(BIN)/buf lint build/contracts.binpb --config protos/buf.yaml

# Tests of servers and serial lines keep time, so they have the machine to themselves.
test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -m 'not full' -n 2 --dist loadfile \
		--ignore tests/mesh --ignore tests/bridge
	$(BIN)/pytest -m 'not full' tests/mesh tests/bridge

test-full: test
	$(BIN)/pytest -m full

failure-test: setup
	$(BIN)/pytest tests/mesh/test_failures.py tests/mesh/test_probe_failures.py

bench: setup
	$(BIN)/python -m benchmarks
