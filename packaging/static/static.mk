# snug as one file that needs nothing from the system around it. It shares the
# ordinary build's objects, and differs only in how they are linked.
STATIC_PACKAGES = libbz2-dev liblzma-dev
SLOW_PACKAGES += $(STATIC_PACKAGES)

STATIC_OWN = $(patsubst %.c,$(BUILD)/%.o,$(wildcard packaging/static/*.c))
STATIC_OBJECTS = $(STATIC_OWN) \
	$(filter-out $(BUILD)/tracer/ebpf/% $(BUILD)/gen/formats/selinux% $(BUILD)/scan/capstone.o,$(LINKED_OBJECTS))
STATIC_LIBRARIES = $(filter-out libbpf libselinux libsepol,$(LIBRARIES)) capstone
STATIC_X86 = $(filter x86_64%,$(MACHINE))
# Before glibc 2.36, packed relocations link, but the program crashes.
STATIC_PACKS = $(and $(STATIC_X86),$(filter DT_RELR,$(shell $(CC) -E -dM -include elf.h - </dev/null)))

# glibc would load modules for these, so the files here replace them.
STATIC_REPLACED = getpwnam getpwuid initgroups iconv_open
# These find nothing. libdw asks for debuginfod, and glibc for its modules.
STATIC_LOADERS = dlopen __libc_dlopen_mode
# Left out for size: Capstone's other machines, a syntax that snug never asks for,
# and libdw's disassemblers and other machines.
STATIC_FOREIGN = ARM EVM M680X M68K Mips PPC Sparc SystemZ TMS320C64x XCore \
	$(if $(STATIC_X86),AArch64,X86)
STATIC_UNUSED = X86_ATT_printInst i386_disasm x86_64_disasm \
	$(addsuffix _init,alpha bpf csky ia64 m68k ppc ppc64 riscv s390 sh sparc)
# Linked only because they share an object with what snug does call, so they abort:
# glob's tilde, which brings all of NSS; wide streams and long doubles; the rest
# of the module loader; the unwinder, whose tables discard.ld drops; compressors;
# libseccomp's compiler; and what libdw knows of core files and return values.
STATIC_UNREACHED = __getpwnam_r __getlogin_r \
	__vfwprintf_internal __strtof128_internal __strtold_internal \
	dlsym dlclose __libc_dlsym __libc_dlclose \
	_Unwind_Resume _Unwind_ForcedUnwind _Unwind_GetCFA __gcc_personality_v0 \
	deflate deflateEnd deflateInit_ gzclose_w BZ2_compressBlock \
	gen_bpf_generate gen_bpf_release gen_pfc_generate db_rule_add db_rule_dup \
	$(addprefix db_col_,action_valid arch_exist attr_get attr_read attr_set db_new \
		db_remove init merge release reset rule_add syscall_priority valid) \
	$(foreach machine,i386 x86_64 x32 arm aarch64,$(machine)_core_note $(machine)_return_value_location)

STATIC_FLAGS = -s -Wl,--gc-sections,--no-eh-frame-hdr -T packaging/static/discard.ld \
	$(if $(STATIC_PACKS),-z pack-relative-relocs) \
	$(foreach name,$(STATIC_REPLACED) $(STATIC_LOADERS),-Wl,--wrap=$(name)) \
	$(foreach name,$(STATIC_LOADERS:%=__wrap_%) $(STATIC_UNUSED),-Wl,--defsym=$(name)=omitted_null) \
	$(foreach name,$(STATIC_UNREACHED),-Wl,--defsym=$(name)=abort) \
	$(foreach name,$(STATIC_FOREIGN:=_global_init) $(STATIC_FOREIGN:=_option),-Wl,--defsym=$(name)=omitted_machine)

.PHONY: static

static: $(BUILD)/snug-static

check-slow: static

$(BUILD)/snug-static: private PIE = -static-pie
$(BUILD)/snug-static: $(STATIC_OBJECTS) $(addprefix packaging/static/,static.mk discard.ld)
	@echo "  link    $@"
	@$(LINK) $(STATIC_FLAGS) $(if $(WERROR),-Xlinker --fatal-warnings) -o $@ $(STATIC_OBJECTS) \
		$(shell $(PKG_CONFIG) --static --libs $(STATIC_LIBRARIES)) -liberty -lresolv $(LDLIBS)

-include $(STATIC_OWN:.o=.d)
