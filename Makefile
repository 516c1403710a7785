PYTHON ?= python3
PORT ?= 8000
# oTree starts further `otree` processes by name.
export PATH := $(CURDIR)/.venv/bin:$(PATH)
# Containers often set this, and each of the tests' servers would then compile all code anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run quick test install lint demo system-packages

run: .venv/server
	.venv/bin/otree devserver $(PORT)

# Every test that needs no browser, server or R.
quick: install
	OMP_NUM_THREADS=1 .venv/bin/pytest -m "not outside" -n 2 --dist loadscope --no-loadscope-reorder

# Three workers keep two cores busy, as browsers and servers wait for each other.
test: install system-packages
	OMP_NUM_THREADS=1 .venv/bin/pytest -n 3 --dist loadscope --no-loadscope-reorder

install: .venv/everything

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

# Trains the bundled demo models from simulated data, and writes the made-up tunes and film covers.
demo: install
	.venv/bin/python scripts/simulate_training_data.py build/demo
	.venv/bin/recstudy train courses --choices build/demo/simulated_choices.csv --users build/demo/simulated_users.csv
	.venv/bin/recstudy train jokes --ratings build/demo/simulated_ratings.csv
	rm -rf build/demo/studies
	cd build/demo && recstudy new films --from placebo
	cd build/demo && recstudy train films --choices simulated_film_choices.csv --users simulated_film_users.csv
	cp build/demo/studies/films/model.npz designs/common/
	.venv/bin/python scripts/compose_tunes.py
	.venv/bin/python -m scripts.draw_covers

system-packages:
	@sh scripts/install_system_packages.sh

# The newest version of a library may have no wheel for an older system.
INSTALL := .venv/bin/python -m pip install --quiet --prefer-binary

.venv/server: pyproject.toml
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	$(INSTALL) -e .
	touch $@

.venv/everything: .venv/server
	$(INSTALL) -e ".[adjust,train,texts,dev]"
	touch $@
