PYTHON ?= python3
BIN := .venv/bin
# Most modules are never imported, and Python compiles the rest on first use unless it is told not to.
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check $(if $(PYTHONDONTWRITEBYTECODE),,--no-compile)

.PHONY: run serve demo test lint install browser scrapyd deploy

run: install  ## Crawl the live sources
	@$(BIN)/scrapy crawl trending --summary

serve: install  ## The dashboard, where sources and watches can be added, with an endless crawl
	@$(BIN)/hotspider serve --crawl --edit

demo: install  ## Crawl a made-up local web, with no internet
	@$(BIN)/hotspider demo

test: .venv/.dev browser tests/clients/node_modules
	$(BIN)/pytest -q -n 3 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.installed

browser: install  ## Chromium, for sources with `render`
	@scripts/need chromium || $(BIN)/playwright install chromium

scrapyd: .venv/.scrapyd  ## Two local Scrapyd nodes. They run elsewhere, or they would use this checkout and not the egg
	@folder="$${TMPDIR:-/tmp}/hotspider-scrapyd-$$(id -u)"; mkdir -p -m 700 "$$folder" "$$folder/second" && cd "$$folder" || exit; \
		echo "Scrapyd keeps its eggs and logs in $$folder"; \
		(cd second && SCRAPYD_HTTP_PORT=6801 exec "$(CURDIR)/$(BIN)/scrapyd") & second=$$!; \
		"$(CURDIR)/$(BIN)/scrapyd" & first=$$!; \
		trap 'kill $$first $$second 2>/dev/null' INT TERM HUP EXIT; wait $$first

# scrapyd-deploy exits with 0 whatever the nodes answer.
deploy: .venv/.scrapyd  ## Ship an egg, configs included, to every target in scrapy.cfg
	@$(BIN)/scrapyd-deploy --deploy-all-targets 2>&1 | \
		awk '{print} /^Deploying to/ {asked++} /"status": "ok"/ {took++} END {exit !asked || took < asked}'

.venv/.installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hotspider needs Python 3.11 or later: make PYTHON=python3.12")'
	@echo "Installing into .venv. This takes a minute, once."
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@$(PIP) -r requirements.txt
	@$(PIP) --no-deps --editable .
	@$(BIN)/python -m compileall -q hotspider
	@touch $@

.venv/.scrapyd: .venv/.installed requirements-scrapyd.txt
	@$(PIP) -r requirements-scrapyd.txt
	@touch $@

.venv/.dev: .venv/.scrapyd requirements-dev.txt
	@$(PIP) -r requirements-dev.txt
	@touch $@

tests/clients/node_modules: tests/clients/package.json
	@scripts/need npm
	npm install --prefix tests/clients --no-package-lock --no-audit --no-fund --ignore-scripts --silent
	@touch $@
