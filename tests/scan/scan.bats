#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # $ORIGIN is for ld; run sets variables

load ../lib/helpers

HEADERS='
#include <sys/syscall.h>
#include <unistd.h>
'

# Usage: build COMPILER [OPTION...] <SOURCE   Writes ./tool.
build() {
    { echo "$HEADERS" && cat; } >tool.c
    "$1" -D_GNU_SOURCE -w -O2 -o tool tool.c "${@:2}"
}

# Usage: scan [OPTION...] PROGRAM   Sets $found and $unresolved.
scan() {
    snug scan --format json "$@" >scan.json
    found=$(jq -r '[.reachable[].name] | " \(join(" ")) "' scan.json)
    unresolved=$(jq -r '.unresolved[].reason' scan.json)
}

finds() {
    local name
    for name; do
        contains "$found" " $name "
    done
}

# Usage: finds_all_traced COMMAND...
finds_all_traced() {
    snug trace --backend ptrace -o trace.json -- "$@"
    # shellcheck disable=SC2046 # a word for each name
    finds $(traced_names trace.json)
}

# It reaches a call through libc, syscall(), a wrapper of its own and a table.
sample() {
    cat <<'END'
#include <sys/file.h>
#include <sys/times.h>
static long __attribute__((noinline)) wrapper(long number) { return syscall(number, 0L, 0L) + 1; }
static int by_pointer(void) { return flock(-1, 0); }
static int unharmed(void) { return 0; }
int (*table[])(void) = {unharmed, by_pointer};
int main(int count, char **words)
{
    struct tms spent;
    times(&spent);
    syscall(SYS_getsid, 0L);
    wrapper(SYS_getpriority);
    wrapper(count > 5 ? SYS_syncfs : SYS_getitimer);
    table[count & 1]();
    return 0;
}
END
}

# Usage: scans_sample COMPILER [OPTION...]
scans_sample() {
    sample | build "$@"
    scan ./tool
    finds times getsid getpriority syncfs getitimer flock
    finds_all_traced ./tool
    lacks "$found" " mount "
    lacks "$found" " ptrace "
}

@test "a program reaches what it imports, and not all of libc" {
    scans_sample cc
    [[ $(jq -r '.reachable[] | select(.name == "flock") | .through' scan.json) == "by_pointer > flock" ]]
    lacks "$unresolved" wrapper
}

@test "stripped programs" {
    scans_sample cc -s
    scans_sample cc -s -O0 -fno-plt
    scans_sample clang -s -fno-pie -no-pie -fno-asynchronous-unwind-tables
}

@test "static programs" {
    scans_sample cc -s -static
    [[ $(jq -c .files scan.json) == '["./tool"]' ]]
    scans_sample cc -s -static-pie
}

@test "musl programs, dynamic and static" {
    scans_sample musl-gcc -s
    scans_sample musl-gcc -s -static
}

@test "a stripped Go program" {
    cat >tool.go <<'END'
package main

import "syscall"

type caller interface{ call(number uintptr) }
type raw struct{}

//go:noinline
func (*raw) call(number uintptr) { syscall.RawSyscall(number, 0, 0, 0) }

var indirect caller = &raw{}

func main() {
	syscall.Flock(-1, 0)
	syscall.Syscall(syscall.SYS_GETSID, 0, 0, 0)
	if syscall.Getpid() == 0 {
		indirect.call(syscall.SYS_SYNC)
	}
}
END
    export GOCACHE=$PWD/cache GOPATH=$PWD/go CGO_ENABLED=0
    go build -ldflags '-s -w' -o tool tool.go
    scan ./tool
    finds flock getsid clone futex
    lacks "$found" " mount "
    contains "$unresolved" "main.(*raw).call computes"
    finds_all_traced ./tool
}

@test "a table of imported functions in a fixed program" {
    build cc -s -fno-pie -no-pie <<'END'
#include <sys/file.h>
int (*const table[])() = {getsid, flock, syncfs};
int main(int count) { return table[count](-1); }
END
    scan ./tool
    finds getsid flock syncfs
}

@test "a case that the compiler moved out of its function" {
    build gcc -s <<'END'
static void __attribute__((cold, noinline)) rare(void) { syncfs(-1); }
int main(int count)
{
    switch (count) {
    case 1: return getpid() + 1;
    case 2: return getuid() + 2;
    case 3: rare(); return 3;
    case 4: return getgid() + 4;
    case 5: return getppid() + 5;
    case 6: return geteuid() + 6;
    }
    return 0;
}
END
    scan ./tool
    finds syncfs
}

@test "a library gives what is imported from it, and what runs when it is loaded" {
    build cc -shared -fPIC -s -Wl,-init=first,-soname=libpart.so,-e,used <<'END'
#include <sys/file.h>
__attribute__((visibility("hidden"))) void first(void) { getsid(0); }
__attribute__((constructor)) static void second(void) { syscall(SYS_getitimer, 0L, 0L); }
int used(void) { return flock(-1, 0); }
int unused(void) { return syncfs(-1); }
END
    mkdir lib && mv tool lib/libpart.so
    build cc -Llib -lpart '-Wl,-rpath,$ORIGIN/lib' <<<'int main(void) { return used(); }'
    scan ./tool
    finds flock getsid getitimer
    lacks "$found" " syncfs "
    scan lib/libpart.so
    finds flock syncfs

    mv lib elsewhere
    scan ./tool
    contains "$unresolved" "tool needs libpart.so, which was not found"
    LD_LIBRARY_PATH=elsewhere scan ./tool
    finds flock
}

@test "a function in assembly that has no type" {
    need_x86_64
    printf '.globl bare\nbare: mov $306, %%eax\nsyscall\nret\n' >bare.s
    cc -shared -nostdlib -Wl,-z,noexecstack -o libbare.so bare.s
    build cc -L. -lbare '-Wl,-rpath,$ORIGIN' <<<'int main(void) { return bare(); }'
    scan ./tool
    finds syncfs
}

@test "a number that is computed, or changed through a pointer, is reported" {
    local level
    for level in -O0 -O2; do
        build gcc "$level" <<'END'
#include <stdio.h>
#include <stdlib.h>
long __attribute__((noipa)) parsed(char *word) { return syscall(atol(word)) + 1; }
long __attribute__((noipa)) changed(char *word)
{
    long number = SYS_getsid;
    sscanf(word, "%ld", &number);
    return syscall(number) + 1;
}
int main(int count, char **words) { return parsed(words[1]) + changed(words[1]); }
END
        scan ./tool
        contains "$unresolved" "parsed computes a syscall's number"
        contains "$unresolved" "changed computes a syscall's number"
    done
}

@test "dlopen, dlsym, exec and scripts are reported, and only where they apply" {
    build musl-gcc <<<'int main(void) { return 0; }'
    scan ./tool
    lacks "$unresolved" "tool can"
    lacks "$unresolved" "it can"
    build musl-gcc <<<'int main(int count, char **words) { return dlopen(words[1], 1) + execv(*words, words); }'
    scan ./tool
    contains "$unresolved" "tool can load other code with dlopen"
    contains "$unresolved" "it can execute other programs"
    build musl-gcc <<<'int main(int count, char **words) { return dlsym(0L, words[1]); }'
    scan ./tool
    contains "$unresolved" "tool can find functions by name with dlsym"
    scan python3
    contains "$unresolved" "it is an interpreter (cpython)"
}

@test "calls through another ABI are reported" {
    need_x86_64
    build musl-gcc <<<'int main(void) { __asm__ volatile("int $0x80" : : "a"(20)); return syscall(0x40000027); }'
    scan ./tool
    contains "$unresolved" "it makes 32-bit calls"
    contains "$unresolved" "it makes call 0x40000027"
}

@test "an arm64 program is scanned on any machine" {
    command -v ld.lld >/dev/null || skip "needs lld"
    cat >tool.c <<'END'
static long __attribute__((noinline)) call(long number)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0");
    __asm__ volatile("svc 0" : "=r"(x0) : "r"(x8));
    return x0;
}
void _start(void) { call(156); call(94); }
END
    clang --target=aarch64-linux-gnu -O1 -nostdlib -static -fuse-ld=lld -s -o tool tool.c
    scan ./tool
    [[ $found == " exit_group getsid " && $(jq -r .architecture scan.json) == aarch64 ]]
}

@test "-p lists what no workload reached, and leaves the profile alone" {
    build musl-gcc -static <<'END'
void __attribute__((noinline)) flush_all(void) { syncfs(1); getpid(); }
int main(int count) { if (count > 1) flush_all(); return 0; }
END
    profile_of tool ./tool
    cp tool.json before.json
    run -1 snug scan -p tool.json --format json ./tool
    [[ $(jq -r '.gaps[] | select(.name == "syncfs") | .through' <<<"$output") == *"flush_all > syncfs" ]]
    lacks "$(jq -c '[.gaps[].name]' <<<"$output")" exit_group
    local rules
    mapfile -t rules < <(jq -r '.gaps[] | "--allow", .name' <<<"$output")
    run -1 snug scan -p tool.json --format markdown ./tool
    contains "$output" "| syncfs | "
    cmp tool.json before.json

    snug gen -o whole.json "${rules[@]}" tool.json
    run -0 snug scan -p whole.json ./tool
    contains "$output" "The profile has a rule for each of them."
}

# Usage: assemble <CODE   Writes ./tool, in which the code starts a function.
assemble() {
    need_x86_64
    { echo '.globl _start; _start: .cfi_startproc' && cat && echo 'hlt; .cfi_endproc'; } >tool.s
    cc -nostdlib -static -o tool tool.s
}

# If work grew faster than the input, this would not end in the time a test has.
@test "a function may have very many sites, steps, cases or callers" {
    local shape

    for shape in 'mov %ebx, %eax; syscall' 'inc %rdx' nop 'call f; lea 8(%rsp), %rdx' \
        'jmp *%rdx; mov %ebx, %eax; syscall' 'mov %ebx, %edi; call g'; do
        assemble <<END
mov \$39, %ebx; .rept 50000; $shape; .endr; mov %ebx, %eax; syscall; hlt; .cfi_endproc
f: .cfi_startproc; ret; .cfi_endproc
g: .cfi_startproc; mov %edi, %eax; syscall; ret
END
        scan ./tool
        same "$shape:$found$unresolved" "$shape: getpid "
    done
}

@test "a loop that moves the stack is unresolved, and hides no other call" {
    assemble <<'END'
1: pop %rdx; dec %rsi; jnz 1b; mov (%rsp), %rax; syscall
mov $39, %eax; syscall
END
    scan ./tool
    finds getpid
    contains "$unresolved" "computes a syscall's number"
}

@test "a search that reaches its limit says so" {
    assemble <<'END'
1: pop %rdx; .rept 10000; inc %rbx; .endr; jnz 1b; mov (%rsp), %rax; syscall
END
    scan ./tool
    contains "$unresolved" "its limit of 2000000 steps"
}

# Usage: refused FILE REASON
refused() {
    run -2 --separate-stderr snug scan "$1"
    [[ -z $output ]]
    contains "$stderr" "$2"
}

# Usage: patched OFFSET BYTES   Writes a changed copy of ./tool to ./bad.
patched() {
    cp tool bad
    printf '%b' "$2" | dd of=bad bs=1 seek="$1" conv=notrunc status=none
}

@test "what is not a whole program for a known machine is refused" {
    build cc <<<'int main(void) { return 0; }'
    : >empty
    mkfifo pipe
    echo '#!/bin/sh' >script
    cc -c -o object.o tool.c
    head -c 4000 tool >short
    refused ./absent "cannot read ./absent"
    refused empty "it is not an ELF file"
    refused pipe "not a regular file"
    refused . "not a regular file"
    refused script "it is a script"
    refused object.o "it is not a linked program"
    refused short "its section table is damaged or missing"
    patched 18 '\xf3\x00' && refused bad "it is for another architecture"
    patched 4 '\x01' && refused bad "it is for another architecture"
    patched 40 '\xff\xff\xff\x7f' && refused bad "its section table is damaged or missing"
}

@test "the limit on sections is named, for a program and for a library" {
    printf '.section part%s, "a"; .byte 0\n' {1..300} >parts.s
    cc -shared -Wl,-z,noexecstack -o libparts.so parts.s
    refused ./libparts.so "it has more than 256 loaded sections"
    build cc -Wl,--no-as-needed ./libparts.so <<<'int main(void) { return 0; }'
    scan ./tool
    contains "$unresolved" "libparts.so: it has more than 256 loaded sections"
    lacks "$unresolved" "not found"
}

@test "the limit on libraries is named" {
    cc -shared -nostdlib -o empty.so -x c - <<<'void nothing(void) {}'
    tee lib{1..520}.so <empty.so >/dev/null
    build cc -Wl,--no-as-needed ./lib*.so <<<'int main(void) { return 0; }'
    scan ./tool
    contains "$unresolved" "was not read, since the scan's limit is 512 files"
    lacks "$unresolved" "not found"
}

@test "random damage gives a result or an error, never a crash" {
    sample | build musl-gcc -static -s
    python3 - <<'END'
import random, subprocess
random.seed(1)
whole = open("tool", "rb").read()
for attempt in range(150):
    data = bytearray(whole)
    for _ in range(8):
        at = random.choice([random.randrange(len(data)), -random.randrange(1, 900)])
        data[at] = random.choice([0, 255, random.randrange(256)])
    open("bad", "wb").write(data)
    done = subprocess.run(["snug", "scan", "./bad"], capture_output=True)
    assert done.returncode in (0, 2), (attempt, done.stderr)
END
}

# Usage: unfound TOOL PROGRAM   Sets $missed to the observed calls not found.
unfound() {
    scan "$2"
    missed=$(jq -r --slurpfile scan scan.json '
        [(.syscalls + .["x-snug"].syscalls)[] | select(.["x-origin"] == "observed") | .names[]?]
        | if length < 15 then error("too few calls") else . end
        | unique - [$scan[0].reachable[].name] | join(" ")' "$ROOT/profiles/$1.json")
    echo "$1 missed: $missed"
}

@test "every call that the examples' workloads made is found" {
    need_x86_64
    local pair
    for pair in curl:curl git:git jq:jq nginx:nginx redis:redis-server ripgrep:rg sqlite3:sqlite3; do
        unfound "${pair%:*}" "${pair#*:}"
        [[ -z $missed ]]
    done
}

@test "the calls of tar's workload that are not found are its shell's" {
    need_x86_64
    unfound tar tar
    [[ $missed == "getppid vfork" ]]
    contains "$unresolved" "it can execute other programs"
    scan /bin/sh
    finds getppid vfork
}
