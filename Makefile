PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
VERSION = $(shell "$(BIN)/python" -c "import sysconfig; print(sysconfig.get_python_version())")
PACKAGES = lib/python$(VERSION)/site-packages

.PHONY: demo faces test test-fast lint format

demo: $(VENV)/installed
	"$(BIN)/pearl" demo

# dlib's makers publish no wheel, so this takes conda-forge's build and shows it to the venv.
# Its version 20 needs a newer C++ library than many systems have.
faces: | $(VENV)/pyvenv.cfg
	micromamba create --yes --quiet --prefix "$(abspath $(VENV))/faces" --channel conda-forge \
		"python=$(VERSION)" "dlib=19.24.4=cpu*" face_recognition_models
	echo "$(abspath $(VENV))/faces/$(PACKAGES)" > "$(VENV)/$(PACKAGES)/faces.pth"

test: $(VENV)/installed-dev
	"$(BIN)/pytest" -n 2 --dist loadfile

test-fast: $(VENV)/installed-dev
	"$(BIN)/pytest" -n 2 --dist loadfile -m "not real_models"

# mypy and import-linter go by folders, so they are shown them as the wheel lays them out.
lint: $(VENV)/installed-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	rm -rf build/lint/pearl_agent && mkdir -p build/lint
	cp -Rp pearl_agent pyproject.toml build/lint
	cp -Rp eval prompts tools build/lint/pearl_agent
	cd build/lint && "$(BIN)/lint-imports" && "$(BIN)/mypy"

format: $(VENV)/installed-dev
	"$(BIN)/ruff" check --fix-only .
	"$(BIN)/ruff" format .

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(VENV)/pyvenv.cfg
	"$(BIN)/python" .ci/install.py
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(VENV)/pyvenv.cfg
	"$(BIN)/python" .ci/install.py dev
	touch $@ $(VENV)/installed
