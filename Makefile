BUILD := $(abspath $(or $(CARGO_TARGET_DIR),target))
WASM := wasm32-unknown-unknown
VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
ARCHIVE = tidemark-$(VERSION)-$(shell rustc --print host-tuple)
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

export TIDEMARK_AXE ?= $(BUILD)/axe/node_modules/axe-core/axe.min.js

# $(call need,what it is,a command that succeeds if it is there,its Debian packages)
define need
@{ $(2); } >/dev/null 2>&1 || { \
  command -v apt-get >/dev/null || { echo "Missing: $(1). Install it and run this again."; exit 1; }; \
  echo "Missing: $(1). Installing it with apt-get."; \
  $(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $(3); }
endef

.PHONY: demo test lint dist bench release wasm-target linters postgres chromium openssl
.NOTPARALLEL:

demo: postgres release
	$(BUILD)/release/tidemark demo $(ARGS)

test: postgres chromium openssl $(TIDEMARK_AXE) lint
	cargo build --locked --workspace --all-targets
	TIDEMARK_BIN=$(BUILD)/debug/tidemark $(BUILD)/debug/with-postgres \
	  cargo test --locked --workspace --no-fail-fast $(ARGS)

lint: linters wasm-target
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked -p tidemark-frontend --target $(WASM) -- -D warnings

dist: release
	rm -rf dist/$(ARCHIVE)
	mkdir -p dist/$(ARCHIVE)
	cp -R $(BUILD)/release/tidemark README.md CHANGELOG.md CONTRIBUTING.md LICENSE docs dist/$(ARCHIVE)
	tar -C dist -czf dist/$(ARCHIVE).tar.gz $(ARCHIVE)
	@echo "Built dist/$(ARCHIVE).tar.gz"

bench: postgres release
	cargo build --locked -p tidemark-tests --bins
	TIDEMARK_BIN=$(BUILD)/release/tidemark $(BUILD)/debug/with-postgres $(BUILD)/debug/bench $(ARGS)

release: wasm-target
	cargo build --locked --release

wasm-target:
	@test -d "$$(rustc --print target-libdir --target $(WASM))" || { \
	  echo "Missing: Rust's $(WASM) target. Installing it with rustup."; rustup target add $(WASM); }

linters:
	@{ cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1 || { \
	  echo "Missing: rustfmt or clippy. Installing them with rustup."; rustup component add rustfmt clippy; }

postgres:
	$(call need,the PostgreSQL server,test -n "$$TIDEMARK_PG_BIN" || command -v initdb \
	  || ls /usr/lib/postgresql/*/bin/initdb || ls /usr/pgsql-*/bin/initdb \
	  || ls /opt/homebrew/opt/postgresql@*/bin/initdb,postgresql)

chromium:
	$(call need,Chromium and its driver,command -v chromedriver,chromium chromium-driver)

openssl:
	$(call need,the openssl command,command -v openssl,openssl)

$(BUILD)/axe/node_modules/axe-core/axe.min.js:
	$(call need,npm,command -v npm,npm)
	@echo "Missing: axe-core, for the accessibility tests. Installing it with npm."
	npm install --silent --no-save --no-audit --no-fund --prefix $(BUILD)/axe axe-core@4
