BENCH_PACKAGES = python3 strace bpftrace bubblewrap redis-server redis-tools sqlite3 \
	libpython3.11-testsuite

.PHONY: bench bench-scale

$(BUILD)/bench/%: bench/%.c
	@echo "  compile $<"
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 -D_GNU_SOURCE -O2 -Wall -Wextra -pthread -o $@ $< -lseccomp -lbpf

bench: $(BUILD)/snug $(BUILD)/bench/loop $(BUILD)/bench/empty_probe $(BUILD)/bench/traffic
	@python3 bench/bench.py $(BUILD) $(ROWS)

bench-scale: $(BUILD)/snug
	@python3 bench/scale.py $(BUILD) $(ROWS)
