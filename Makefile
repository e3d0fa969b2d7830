# Every target sets up .venv from the pinned versions first, so only Python and make are needed.
PYTHON ?= python3
JOBS ?= -1
BIN := .venv/bin

PAPERS := drama-table2 drama-table3 drama-figure2 xie-huang xie-huang-figure2 xie-huang-converged
LEADERBOARDS := leaderboard-f1 leaderboard-ranking robustness ablation
BENCHMARKS ?= speed growth approximation readers cleaning

# Runs every config even if one fails, compares what there is, and then reports the failure.
define run_and_compare
@incomplete=; for name in $(1); do \
	$(BIN)/pml-bench run configs/$$name.yaml --jobs $(JOBS) || incomplete="$$incomplete $$name"; \
done; \
$(BIN)/pml-bench compare results || exit; \
test -z "$$incomplete" || { echo "Incomplete:$$incomplete. Run this again to resume." >&2; exit 1; }
endef

.PHONY: run test reproduce-tables leaderboard benchmark

run: .venv/has-core
	$(BIN)/pml-bench run configs/emotions.yaml --jobs $(JOBS)

test: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

reproduce-tables: .venv/has-core
	$(call run_and_compare,$(PAPERS))

leaderboard: .venv/has-core
	$(call run_and_compare,$(LEADERBOARDS))

benchmark: .venv/has-benchmark
	for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py || exit; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".$(if $(filter core,$*),,[$*])"
	touch $@
