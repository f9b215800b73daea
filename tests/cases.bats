#!/usr/bin/env bats
# The small programs in acceptance/cases, each a way in which profiles break.

load helpers

@test "every acceptance case holds with ptrace" {
    python3 "$ROOT/tests/acceptance/cases.py" --snug "$BUILD/snug" --backend ptrace
}

@test "every acceptance case holds with eBPF" {
    need_ebpf
    python3 "$ROOT/tests/acceptance/cases.py" --snug "$BUILD/snug" --backend ebpf
}
