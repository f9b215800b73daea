# shellcheck shell=bash

# Usage: with_everything TRACE   Prints it with every trait, and every syscall imported.
with_everything() {
    jq --arg names "$(sed -n 's/^CALL(\([a-z_0-9]*\),.*/\1/p' "$ROOT/lib/syscall/table.def")" '
        .imports = ($names | split("\n")) |
        .workloads[].programs[].traits = ["glibc", "musl", "go", "rust", "cpython", "v8", "jvm", "threads", "nss"]' "$1"
}

# Usage: build NAME [COMPILER...] <BODY   Compiles a main, in which `later` holds if there is an argument.
build() {
    local name=$1
    shift
    {
        printf '#include <%s.h>\n' dlfcn errno execinfo fcntl netdb netinet/in netinet/tcp pthread pwd signal stdio \
            stdlib string sys/ioctl sys/mman sys/resource sys/sendfile sys/socket sys/stat sys/syscall sys/un \
            sys/utsname sys/wait termios unistd | if [[ ${1:-} == musl* ]]; then grep -v execinfo; else cat; fi
        echo 'int main(int argc, char **argv) { int later = argc > 1;'
        cat
        echo 'return 0; }'
    } >"$name.c"
    "${@:-cc}" -D_GNU_SOURCE -w -o "$name" "$name.c"
}

# Usage: later NAME STATUS [GEN-OPTION...]   Learns from ./NAME, and runs it confined with an argument.
later() {
    ulimit -c 0
    snug trace --backend "${BACKEND:-ptrace}" -o "$1.trace.json" -- "./$1" >/dev/null
    snug gen -o "$1.json" "${@:3}" "$1.trace.json"
    run "-$2" snug run -p "$1.json" -- "./$1" later
}
