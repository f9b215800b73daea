VERSION = 0.1.0
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
FISHDIR ?= $(PREFIX)/share/fish/vendor_completions.d
PROFILEDIR ?= $(PREFIX)/share/snug/profiles
BUILD ?= build

PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
LIBRARIES = libseccomp json-c yaml-0.1 libdw libelf libbpf zlib libselinux libsepol
CLANG ?= clang

WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wvla \
	-Wmissing-prototypes -Wwrite-strings -Wundef -Wimplicit-fallthrough \
	-Wconversion -Wno-sign-conversion $(if $(WERROR),-Werror)
HARDENING = -fPIE -fstack-protector-strong -fstack-clash-protection \
	$(if $(filter x86_64%,$(MACHINE)),-fcf-protection,-mbranch-protection=standard)
MACHINE = $(shell $(CC) -dumpmachine)

# These are expanded at each use, so that they work after `make deps`.
SOURCE_FLAGS = -std=gnu11 -I. -I$(BUILD) -pthread -D_GNU_SOURCE \
	-DSNUG_VERSION='"$(VERSION)"' $(shell $(PKG_CONFIG) --cflags $(LIBRARIES))
BPF_FLAGS = -target bpf -std=gnu11 -O2 -g -Wall $(if $(WERROR),-Werror) -I. \
	-DSNUG_FOR_$(firstword $(subst -, ,$(MACHINE))) -fdebug-compilation-dir=. \
	-idirafter /usr/include/$(shell $(CC) -print-multiarch) \
	 $(shell $(PKG_CONFIG) --cflags libbpf)
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(HARDENING) $(CPPFLAGS) $(CFLAGS)
PIE = -pie
LINK = $(CC) $(CFLAGS) -pthread $(PIE) -Wl,-z,relro,-z,now,-z,noexecstack $(LDFLAGS)
# snug itself loads the rest on demand; see lib/util/library.h.
START_LIBRARIES = $(shell $(PKG_CONFIG) --libs json-c) -liberty $(LDLIBS)
LINK_LIBRARIES = $(shell $(PKG_CONFIG) --libs $(LIBRARIES) capstone) -liberty -lresolv $(LDLIBS)

# Usage: $(call files_in,FOLDERS,TESTS-FOR-FIND)
files_in = $(sort $(shell find $(1) -type f ! -name '.*' \( $(2) \)))

SOURCES := $(call files_in,lib process tracer gen runner review scan cli,-name '*.c' ! -name '*.bpf.c')
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)
# These two are for the programs that link every library.
LINKED_OBJECTS = $(filter-out %/library_loaded.o,$(OBJECTS))
PART_OBJECTS = $(filter-out $(BUILD)/cli/%,$(LINKED_OBJECTS))
MANUALS = $(patsubst %.scd,$(BUILD)/%,$(wildcard man/*.scd))
PROFILES = $(wildcard profiles/*.json)

BUILD_PACKAGES = gcc libc6-dev pkg-config libseccomp-dev libjson-c-dev \
	libyaml-dev libdw-dev libelf-dev libbpf-dev libcapstone-dev \
	libiberty-dev zlib1g-dev libselinux1-dev libsepol-dev clang scdoc
DEMO_PACKAGES = jq

.PHONY: all deps demo install uninstall clean
.DELETE_ON_ERROR:
ifneq ($(filter deps clean,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

all: $(BUILD)/snug $(MANUALS)

$(BUILD)/snug: $(filter-out %/library_linked.o,$(OBJECTS))
	@echo "  link    $@"
	@$(LINK) -o $@ $^ $(START_LIBRARIES)

$(BUILD)/%.o: %.c Makefile
	@echo "  compile $<"
	@mkdir -p $(@D)
	@$(COMPILE) -MMD -MP -c -o $@ $<

# The assembler reads these files, so the compiler does not list them.
$(addprefix $(BUILD)/,gen/margin.o gen/warnings.o review/audit.o lib/profile/reach.o): $(wildcard rules/*.rules)
$(BUILD)/gen/formats/c.o: lib/syscall/headers.h $(wildcard gen/formats/c_*.in)
$(BUILD)/gen/formats/selinux.o: gen/formats/selinux_domain.in
$(BUILD)/tracer/ebpf/load.o: $(BUILD)/trace.bpf.o
$(BUILD)/lib/profile/ready_made.o: $(PROFILES:%=$(BUILD)/%.gz)

$(BUILD)/profiles/%.gz: profiles/%
	@mkdir -p $(@D)
	@gzip -9n <$< >$@

$(BUILD)/trace.bpf.o: $(wildcard tracer/ebpf/bpf/*) lib/syscall/tracing.h lib/syscall/readiness.h Makefile
	@echo "  compile tracer/ebpf/bpf/trace.bpf.c"
	@mkdir -p $(@D)
	@if $(PKG_CONFIG) --atleast-version=1 libbpf; then \
		$(CLANG) $(BPF_FLAGS) -c -o $@ tracer/ebpf/bpf/trace.bpf.c; \
	else echo "  libbpf is older than 1.0, so snug will trace with ptrace alone"; : >$@; fi

# The manual macros turn hyphenation back on, which would break identifiers.
$(BUILD)/man/%: man/%.scd
	@mkdir -p $(@D)
	scdoc <$< >$@
	@sed -i '/^\.TH/a .nr HY 0\n.nh' $@

deps:
	@.ci/install-packages $(BUILD_PACKAGES) $(DEMO_PACKAGES) \
		$(if $(filter check%,$(MAKECMDGOALS)),$(TEST_PACKAGES)) \
		$(if $(filter check-slow,$(MAKECMDGOALS)),$(SLOW_PACKAGES)) \
		$(if $(filter static,$(MAKECMDGOALS)),$(STATIC_PACKAGES)) \
		$(if $(filter deb,$(MAKECMDGOALS)),$(DEB_PACKAGES)) \
		$(if $(filter bench,$(MAKECMDGOALS)),$(BENCH_PACKAGES)) \
		$(if $(filter lint format,$(MAKECMDGOALS)),$(LINT_PACKAGES))

demo: $(BUILD)/snug
	@examples/demo.sh $(BUILD)/snug

installed_manual = "$(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $(1)))/$(notdir $(1))"

install: all
	install -D -m 755 $(BUILD)/snug "$(DESTDIR)$(BINDIR)/snug"
	$(foreach page,$(MANUALS),install -D -m 644 $(page) $(call installed_manual,$(page)) &&) :
	install -D -m 644 packaging/completions/snug.bash "$(DESTDIR)$(BASHDIR)/snug"
	install -D -m 644 packaging/completions/_snug "$(DESTDIR)$(ZSHDIR)/_snug"
	install -D -m 644 packaging/completions/snug.fish "$(DESTDIR)$(FISHDIR)/snug.fish"
	install -D -m 644 -t "$(DESTDIR)$(PROFILEDIR)" $(PROFILES)

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/snug" "$(DESTDIR)$(BASHDIR)/snug" \
		"$(DESTDIR)$(ZSHDIR)/_snug" "$(DESTDIR)$(FISHDIR)/snug.fish" \
		$(foreach page,$(MANUALS),$(call installed_manual,$(page))) \
		$(foreach file,$(notdir $(PROFILES)),"$(DESTDIR)$(PROFILEDIR)/$(file)")
	rmdir "$(DESTDIR)$(PROFILEDIR)" "$(DESTDIR)$(PREFIX)/share/snug" 2>/dev/null || :

clean:
	rm -rf $(BUILD)

-include tests/tests.mk tests/fuzz/fuzz.mk examples/examples.mk bench/bench.mk packaging/packaging.mk
-include packaging/static/static.mk
-include $(OBJECTS:.o=.d)
