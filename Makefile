PYTHON ?= python3
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml setup.py $(wildcard src/native/*)

.PHONY: demo test lint api docs vscode bench sanitize

demo: .venv/.installed
	@if [ "$$(uname)" != Linux ] || [ -n "$$DISPLAY$$WAYLAND_DISPLAY" ]; then \
		$(BIN)/footlight run examples/lanterns; \
	else \
		$(BIN)/footlight render examples/lanterns/level.scene.yaml --frames 90 -o demo.png && \
		echo "There is no display, so the game was drawn to $(CURDIR)/demo.png"; \
	fi

test: .venv/.developing
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -q -n auto --dist loadfile

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@# The stub hides this file from the run above.
	$(BIN)/mypy --cache-dir .mypy_cache/init src/footlight/__init__.py
	$(BIN)/lint-imports

# The public type stub and the Python reference.
api: .venv/.developing
	$(BIN)/python -m tools.apigen

docs: .venv/.installed
	@$(BIN)/python -c "import material, mkdocs" 2>/dev/null || $(BIN)/pip install -q -e ".[docs]"
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build
	@echo "To read and search it: $(BIN)/python -m http.server -b 127.0.0.1 -d site"

# The VS Code extension. It needs Node.js.
vscode:
	cd editors/vscode && npm run package

bench: .venv/.developing
	$(BIN)/pip install -q -e ".[bench]"
	@missed=0; for name in compare workloads scaling million lights realistic hitches scenes starting voxels; do \
		echo "== $$name"; $(BIN)/python benchmarks/$$name.py || missed=1; \
	done; exit $$missed

# The tests again, on a copy of the package whose C is built with the address and UB sanitizers.
sanitize: .venv/.developing
	rm -rf build
	CFLAGS="-g -fsanitize=address,undefined -fno-sanitize-recover=undefined" \
		$(BIN)/pip install -q --no-deps --no-cache-dir --target build/sanitized .
	nm -D build/sanitized/footlight/core/_native.abi3.so | grep -q __asan_init
	PYTHONPATH=$(CURDIR)/build/sanitized PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
		$(BIN)/pytest -q -n auto --dist loadfile $(TESTS)

.venv/.installed: $(BUILD_INPUTS)
	sh .ci/system-packages $(PYTHON)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/.developing: .venv/.installed
	sh .ci/system-packages $(PYTHON) binutils g++ git openbox weston x11-utils xdotool xvfb
	$(BIN)/pip install -q -e ".[dev]"
	touch $@
