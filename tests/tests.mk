TEST_PACKAGES = bats libcmocka-dev clang libclang-rt-dev musl-tools python3 \
	git curl golang-go procps bubblewrap ripgrep sqlite3 nodejs nginx-light \
	redis-server redis-tools openssl python3-yaml apparmor lld \
	ca-certificates bsdutils
SLOW_PACKAGES = docker.io runc crun podman conmon tini busybox-static runsc \
	systemd default-jdk-headless containerd $(DEB_PACKAGES) lintian zsh fish \
	qemu-system-arm cpio gcc-aarch64-linux-gnu libc6-dev-arm64-cross
LINT_PACKAGES = clang-format clang-tidy shellcheck flake8 mypy

UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TEST_PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
C_FILES = $(wildcard cli/*.[ch] core/*/*.[ch] gen/*.[ch] runner/*.[ch] \
	review/*.[ch] tracer/*.[ch] tracer/*/*.[ch] examples/*.c examples/*/*.c \
	bench/*.c tests/*/*.[ch] tests/acceptance/*/*.c tests/slow/*/*.c)
SHELL_FILES = .ci/run .ci/install-packages tests/run $(wildcard examples/*.sh \
	examples/*/*.sh tests/*.bash tests/*.bats tests/slow/*.bash tests/slow/*.bats \
	tests/slow/*/*.sh packaging/completions/*.bash)
PYTHON_SOURCES = $(wildcard examples/*.py examples/*/*.py bench/*.py)
PYTHON_FILES = $(PYTHON_SOURCES) $(wildcard tests/*/*.py tests/*/*/*.py)
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: deps-quick deps-slow test-build check check-slow check-sanitized lint \
	format

$(BUILD)/tests/unit/%: tests/unit/%.c $(wildcard tests/unit/*.h) $(PART_OBJECTS)
	@echo "  compile $<"
	@mkdir -p $(@D)
	@$(COMPILE) -o $@ $< $(PART_OBJECTS) $(LINK_LIBRARIES) -lcmocka

# These are workloads, so they never take the sanitizers or other CFLAGS.
$(BUILD)/tests/programs/%: tests/programs/%.c $(wildcard tests/programs/*.h)
	@echo "  compile $<"
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 -D_GNU_SOURCE -O1 -g -Wall -Wextra -pthread -o $@ $<

# The slow tests' packages come last, to show that make check needs none of them.
deps-quick:
	@.ci/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES)

deps-slow:
	@.ci/install-packages $(SLOW_PACKAGES)

test-build: all $(UNIT_TESTS) $(TEST_PROGRAMS)

check: test-build
	@tests/run $(BUILD) check $(UNIT_TESTS) $(wildcard tests/*.bats)

check-slow: test-build
	@tests/run $(BUILD) slow $(wildcard tests/slow/*.bats)

check-sanitized:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized \
		CFLAGS='-O1 -g $(SANITIZERS)' check

lint:
	@clang-format --dry-run --Werror $(C_FILES)
	@echo "clang-tidy"
	@printf '%s\n' $(filter-out %.bpf.c,$(filter %.c,$(C_FILES))) | \
		xargs -P "$$(nproc)" -I {} clang-tidy --quiet {} -- $(SOURCE_FLAGS)
	shellcheck -x $(SHELL_FILES)
	flake8 $(PYTHON_FILES)
	$(if $(PYTHON_SOURCES),mypy --strict --cache-dir $(BUILD)/mypy $(PYTHON_SOURCES))

format:
	@clang-format -i $(C_FILES)
