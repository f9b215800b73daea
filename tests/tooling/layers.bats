#!/usr/bin/env bats
# tests/lint-layers, on a small tree with the project's folders.

load ../lib/helpers

ORDER=(lib/{util,syscall,access,trace,profile,plan} process)
PARTS=(tracer gen runner review scan)

setup() {
    local folder
    cd "$BATS_TEST_TMPDIR" || return
    for folder in "${ORDER[@]}" "${PARTS[@]}" cli; do
        mkdir -p "$folder" "objects/$folder"
        echo '#include <stdio.h>' >"$folder/own.h"
    done
}

lint() {
    "$ROOT/tests/lint-layers" objects
}

# Usage: include FOLDER OTHER...
include() {
    printf '#include "%s/own.h"\n' "${@:2}" >"$1/user.h"
}

# Usage: compile FILE STATEMENT [OPTION...]
compile() {
    printf '#include <%s.h>\n' assert err signal spawn stdio stdlib sys/ptrace sys/syscall unistd >"$1"
    printf 'void act(char **words, int number)\n{\n%s;\n}\n' "$2" >>"$1"
    cc -w -D_GNU_SOURCE "${@:3}" -c -o "objects/${1%.c}.o" "$1"
}

@test "each layer may include itself and all below it" {
    local i part
    for i in "${!ORDER[@]}"; do
        include "${ORDER[i]}" "${ORDER[@]:0:i+1}"
    done
    for part in "${PARTS[@]}"; do
        include "$part" "$part" "${ORDER[@]}"
    done
    include cli cli "${PARTS[@]}" "${ORDER[@]}"
    run -0 lint
    same "$output" ""
}

@test "an include of the next layer up fails" {
    local lower upper
    for upper in "${ORDER[@]}" gen cli; do
        if [[ -n ${lower-} ]]; then
            include "$lower" "$upper"
            run -1 lint
            same "$output" "$lower/user.h: $lower may not include $upper/own.h"
            rm "$lower/user.h"
        fi
        lower=$upper
    done
}

@test "the five parts may not include one another" {
    local part
    for part in "${PARTS[@]}"; do
        include "$part" "${PARTS[@]}"
    done
    run -1 lint
    same "${#lines[@]}" 20
}

@test "a breach is found however it is spelt, and at any depth" {
    local line
    mkdir gen/formats
    for line in '#include <cli/own.h>' ' # include "../../cli/own.h"' '#include "gen/../cli/own.h"'; do
        echo "$line" >gen/formats/table.def
        run -1 lint
        same "$output" "gen/formats/table.def: gen may not include cli/own.h"
    done
}

@test "a folder that is in no layer fails" {
    mkdir lib/new
    include lib/new lib/util
    run -1 lint
    contains "$output" "in no layer"
}

@test "lib/ may not fork, exec, signal, ptrace, exit or print" {
    local verb statement
    while read -r verb statement; do
        compile lib/plan/act.c "$statement" -O2 -D_FORTIFY_SOURCE=2
        run -1 lint
        contains "$output" "lib/plan/act.c: lib/ never $verb"
    done <<'END'
forks    fork()
forks    system(*words)
forks    syscall(SYS_clone, 0)
execs    execvp(*words, words)
signals  kill(number, SIGTERM)
signals  raise(SIGSTOP)
ptraces  ptrace(PTRACE_SEIZE, number, 0, 0)
exits    exit(1)
exits    _exit(1)
exits    abort()
exits    assert(number)
prints   printf("%d", number)
prints   puts(*words)
prints   fputs(*words, stderr)
prints   warnx("%d", number)
prints   write(STDERR_FILENO, *words, 1)
END
}

@test "lib/ may format text and abort without memory, and process/ may do all" {
    compile lib/plan/act.c 'snprintf(*words, 9, "%d", number)' -O2 -D_FORTIFY_SOURCE=2
    compile lib/util/memory.c 'abort()'
    compile process/act.c 'kill(fork(), SIGTERM); puts(*words); exit(1)'
    run -0 lint
}

@test "a file of lib/ that was not compiled is not taken for clean" {
    touch lib/util/new.c
    run ! lint
}
