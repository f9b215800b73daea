FUZZ_SECONDS ?= 600
FUZZ_RUNS ?= 3000
FUZZ_TARGETS ?= profile trace notation scan logs answers
FUZZ = $(BUILD)/fuzz
FUZZ_CFLAGS = -O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link
FUZZ_OBJECTS = $(filter $(BUILD)/lib/% $(BUILD)/process/% $(BUILD)/scan/% \
	$(BUILD)/tracer/% $(BUILD)/gen/edit.o,$(PART_OBJECTS))
FUZZ_SEEDS = $(FUZZ)/programs/static $(FUZZ)/programs/shared
FUZZ_SEED_FLAGS = -O1 -nostdlib -fno-stack-protector \
	-Wl,-e,seed_start,-z,noseparate-code,-z,max-page-size=4096,-z,norelro

.PHONY: fuzz check-fuzz fuzz-build

# Only for the inner make, whose BUILD is the outer one's FUZZ.
$(FUZZ_TARGETS:%=$(BUILD)/fuzz-%): $(BUILD)/fuzz-%: tests/fuzz/%.c tests/fuzz/fuzz.h $(FUZZ_OBJECTS)
	@echo "  compile $<"
	@$(COMPILE) -fsanitize=fuzzer -o $@ $< $(FUZZ_OBJECTS) $(LINK_LIBRARIES)

$(FUZZ_SEEDS): $(FUZZ)/programs/%: tests/fuzz/seed_program.c
	@mkdir -p $(@D)
	@$(CC) $(FUZZ_SEED_FLAGS) -fPIC -$* -o $@ $<

fuzz-build: $(FUZZ_SEEDS)
	@$(MAKE) --no-print-directory -s BUILD=$(FUZZ) CC=$(CLANG) \
		CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ_TARGETS:%=$(FUZZ)/fuzz-%)

# Each run goes on from the corpus that the last one left.
fuzz: fuzz-build
	@status=0; for target in $(FUZZ_TARGETS); do \
		tests/fuzz/run $(FUZZ) $$target $(FUZZ)/corpus/$$target \
			-max_total_time=$(FUZZ_SECONDS) || status=1; \
	done; exit $$status

check-fuzz: fuzz-build
	@rm -rf $(FUZZ)/fresh
	@for target in $(FUZZ_TARGETS); do \
		tests/fuzz/run $(FUZZ) $$target $(FUZZ)/fresh/$$target \
			-seed=1 -runs=$(FUZZ_RUNS) -reload=0; \
	done | tee $(BUILD)/fuzz.tap
	@awk -f tests/count.awk $(BUILD)/fuzz.tap
