BENCH_PACKAGES = python3 strace bpftrace bubblewrap redis-server redis-tools

.PHONY: bench

$(BUILD)/bench/%: bench/%.c
	@echo "  compile $<"
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 -D_GNU_SOURCE -O2 -Wall -Wextra -pthread -o $@ $< -lseccomp

bench: $(BUILD)/snug $(BUILD)/bench/loop
	@python3 bench/bench.py $(BUILD) $(ROWS)
