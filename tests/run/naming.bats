#!/usr/bin/env bats
# The names of constants and functions in the message for a violation.

load ../lib/helpers

# Usage: stopped_at SYSCALL COMMAND...   Sets $output, and writes report.json.
stopped_at() {
    jq -n --arg name "$1" '{defaultAction: "SCMP_ACT_ALLOW",
        syscalls: [{names: [$name], action: "SCMP_ACT_KILL_PROCESS"}]}' >p.json
    run -159 snug run -p p.json --report report.json -- "${@:2}"
}

@test "constants are named in the call, and stay out of its rule" {
    local arguments text name
    while IFS='|' read -r arguments text; do
        name=${text%%(*}
        printf '#include <%s.h>\n' fcntl signal time unistd sys/{epoll,file,mman,resource,socket,syscall,wait} >call.c
        echo "int main(void) { return syscall(SYS_$name, $arguments); }" >>call.c
        cc -static -o call call.c
        stopped_at "$name" ./call
        contains "$output" "$text"
        [[ $name == mmap ]] || same "$(jq -r '.violations[0].call.rule' report.json)" "$name"
    done <<'END'
3, SHUT_WR|shutdown(3, SHUT_WR)
3, -7|shutdown(3, -7)
RUSAGE_CHILDREN, 0L|getrusage(RUSAGE_CHILDREN, 0)
3, 0L, SEEK_END|lseek(3, 0, SEEK_END)
CLOCK_BOOTTIME, 0, 0L, 0L|clock_nanosleep(CLOCK_BOOTTIME, 0, 0, 0)
SIGPIPE, 0L, 0L, 8L|rt_sigaction(SIGPIPE, 0, 0, 8)
3, LOCK_EX + LOCK_NB + 0x100|flock(3, LOCK_EX|LOCK_NB|0x100)
-1, 0L, WNOHANG, 0L|wait4(-1, 0, WNOHANG, 0)
AT_FDCWD, "gone", AT_REMOVEDIR|unlinkat(AT_FDCWD, "gone", AT_REMOVEDIR)
0L, 1L, 1L, MAP_PRIVATE + MAP_ANONYMOUS, -1, 0L|mmap(0, 1, PROT_READ, MAP_PRIVATE|MAP_ANONYMOUS, -1, 0)
END
}

@test "C++ frames are demangled, with or without debug information, and long ones shortened" {
    cat >tool.cc <<'END'
#include <map>
#include <string>
#include <unistd.h>
namespace net {
template <class T> struct Client { int send(T) { return getsid(0); } };
static int start(int) { return Client<std::map<std::string, std::string>>().send({}); }
}
int main() { return net::start(1); }
END
    clang++ -g -o tool tool.cc
    stopped_at getsid ./tool
    contains "$output" "at net::Client<...>::send (tool.cc:5), net::start (tool.cc:6), main (tool.cc:8)"
    contains "$(jq -r '.violations[0].stack[].function' report.json)" "net::Client<std::map<std::"
    strip --strip-debug tool
    stopped_at getsid ./tool
    contains "$output" "at net::Client<...>::send (tool+0x"
    contains "$output" "), net::start (tool+0x"
}

@test "a broken symbol stays as it is, and a huge one keeps its ends" {
    cat >tool.c <<END
#include <unistd.h>
int inner(void) __asm__("_ZN3net9short");
int outer(void) __asm__("_ZN5first900$(printf 'x%.0s' {1..900})4lastEv");
int inner(void) { return getsid(0); }
int outer(void) { return inner(); }
int main(void) { return outer(); }
END
    cc -o tool tool.c
    stopped_at getsid ./tool
    contains "$output" "at _ZN3net9short (tool+0x"
    [[ $output =~ ,\ first::x{41}\.\.\.x{42}::last\ \( ]]
}
