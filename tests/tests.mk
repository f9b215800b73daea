TEST_PACKAGES = bats libcmocka-dev clang libclang-rt-dev musl-tools python3 \
	git curl golang-go procps bubblewrap ripgrep sqlite3 nodejs nginx-light \
	redis-server redis-tools openssl python3-yaml apparmor lld \
	ca-certificates bsdutils strace patch xz-utils
SLOW_PACKAGES = docker.io runc crun podman conmon tini busybox-static runsc \
	systemd default-jdk-headless containerd $(DEB_PACKAGES) lintian zsh fish \
	qemu-system-arm cpio gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
	gunicorn python3-flask apache2-utils memcached postgresql netcat-openbsd \
	rustc iproute2 locales libnss-systemd mmdebstrap docker-compose policycoreutils \
	$(NPM_PACKAGE)
# NodeSource's nodejs holds npm, and conflicts with Debian's package of it.
NPM_PACKAGE = $(if $(shell command -v npm || \
	apt-cache show --no-all-versions nodejs 2>/dev/null | grep '^Provides:.*\bnpm'),,npm)
LINT_PACKAGES = clang-format clang-tidy shellcheck flake8 mypy

UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TEST_PROGRAMS = $(patsubst tests/workloads/%.c,$(BUILD)/tests/programs/%,$(wildcard tests/workloads/*.c))
# A new file joins these by its name alone.
SLOW_TESTS = $(call files_in,tests/slow,-name '*.bats')
QUICK_TESTS = $(UNIT_TESTS) tests/acceptance/cases.py \
	$(filter-out $(SLOW_TESTS),$(call files_in,tests,-name '*.bats'))

LINTED_FOLDERS = $(filter-out build/ $(BUILD)/,$(wildcard */)) .ci
linted = $(filter-out tests/fuzz/inputs/%,$(call files_in,$(LINTED_FOLDERS),$(1)))
C_FILES = $(call linted,-name '*.[ch]')
SHELL_FILES = $(call linted,-name '*.sh' -o -name '*.bash' -o -name '*.bats') \
	$(shell awk 'FNR == 1 && /^.!.*[\/ ](ba)?sh$$/ { print FILENAME }' $(call linted,! -name '*.*'))
PYTHON_FILES = $(call linted,-name '*.py')
TYPED_PYTHON_FILES = $(filter-out tests/%,$(PYTHON_FILES))
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: deps-quick deps-slow test-build check check-slow check-sanitized lint \
	lint-layers format

$(BUILD)/tests/unit/%: tests/unit/%.c $(wildcard tests/unit/*.h) $(PART_OBJECTS)
	@echo "  compile $<"
	@mkdir -p $(@D)
	@$(COMPILE) -o $@ $< $(PART_OBJECTS) $(LINK_LIBRARIES) -lcmocka

# These are workloads, so they never take the sanitizers or other CFLAGS.
$(BUILD)/tests/programs/%: tests/workloads/%.c $(wildcard tests/workloads/*.h)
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
	@tests/run-tests $(BUILD) check $(QUICK_TESTS)

# One at a time: the guest, the storms and the load tests each fill two cores.
check-slow: test-build
	@TEST_JOBS=$${TEST_JOBS:-1} tests/run-tests $(BUILD) slow $(filter-out $(EXCEPT),$(SLOW_TESTS))

check-sanitized:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized \
		CFLAGS='-O1 -g $(SANITIZERS)' check

lint-layers: $(filter $(BUILD)/lib/%,$(OBJECTS))
	tests/lint-layers $(BUILD)

lint: lint-layers
	@clang-format --dry-run --Werror $(C_FILES)
	@echo "clang-tidy"
	@printf '%s\n' $(filter-out %.bpf.c,$(filter %.c,$(C_FILES))) | \
		xargs -P "$$(nproc)" -I {} clang-tidy --quiet {} -- $(SOURCE_FLAGS)
	shellcheck -x $(SHELL_FILES)
	flake8 $(PYTHON_FILES)
	mypy --strict --cache-dir $(BUILD)/mypy $(TYPED_PYTHON_FILES)

format:
	@clang-format -i $(C_FILES)
