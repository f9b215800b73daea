# shellcheck shell=bash
# What each enforcer must make of the probe's calls. Load enforcers first.
# shellcheck disable=SC2154 # run sets $output and $lines

write_probe_forms() {
    snug trace --backend ptrace -o plain.trace -- probe_call getppid
    snug trace --backend ptrace -o probe.trace -- probe_call --fork getppid thread:getppid socket,1,1
    echo '{"defaultAction": "SCMP_ACT_KILL_PROCESS",
        "syscalls": [{"name": "getpgid", "action": "SCMP_ACT_ERRNO", "errnoRet": 13}]}' >refusal.json
    write_forms probe.trace refusal.json
}

# A call, its verdict under snug run, and TRAIT=VERDICT for each enforcer that
# differs. The last trait that an enforcer has counts. "oci" is runc or crun;
# "old" is Debian 12's libseccomp, which names nothing above 456, or its systemd.
table() {
    grep -v '^#' <<END
# Allowed. The kernel reads only the low half of an int.
getppid                 ok
thread:getppid          ok
socket,1,1              ok
socket,0x100000001,1    ok      systemd=EAFNOSUPPORT
# Refused. gVisor has one errno, and must let clone3 through for threads.
getpgid                 EACCES  gvisor=EPERM
clone3                  ENOSYS
mseal                   ENOSYS  old-crun=killed gvisor=killed
1000                    ENOSYS  c=killed crun=killed gvisor=killed
# Stray calls.
getsid                  killed
thread:getsid           killed
mkdirat                 killed
unshare                 killed
io_uring_setup          killed
# Stray arguments: AF_INET, SOCK_DGRAM, writable code, a user namespace.
# systemd 257 leaves writable code to the kernel, which passes an empty range.
socket,2,1              killed  systemd=EAFNOSUPPORT
socket,1,2              killed  systemd=ok
mprotect,0,0,7          killed  systemd=ok old-systemd=EPERM
mmap,0,4096,7,0x22,-1   killed  systemd=EACCES old-systemd=EPERM
clone,0x10000211        killed  systemd=EPERM
# What an enforcer needs in order to start the tool.
execve                  killed  bwrap=EFAULT oci=EFAULT systemd=EFAULT
getcwd                  killed  oci=ERANGE
openat2                 ENOSYS  oci=EINVAL gvisor=killed
# runc answers for whatever lies above the highest call that it can name.
futex_wake              killed  old-runc=ENOSYS
# So does systemd. No libseccomp here names fchroot.
472                     killed  oci=ENOSYS crun=killed systemd=ENOSYS
END
    [[ $HOSTTYPE != x86_64 ]] || grep -v '^#' <<END
# Other ABIs. gVisor takes i386's iopl for the native call 110, getppid.
0x40000027              killed
i386:110                killed  gvisor=ok
thread:i386:110         killed  oci=thread-killed systemd=thread-killed gvisor=ok
END
}

# Usage: expected TRAITS
expected() {
    table | awk -v traits=" $1 " '{
        for (i = 3; i <= NF; i++)
            if (split($i, pair, "=") && index(traits, " " pair[1] " ")) $2 = pair[2]
        print $1, $2
    }'
}

# Usage: conforms TRAITS ENFORCER...
conforms() {
    local calls
    echo "enforcer: ${*:2}"
    mapfile -t calls < <(table | cut -d ' ' -f 1)
    "${@:2}" probe_call --fork "${calls[@]}" >verdicts
    diff <(expected "$1") <(printf '%s\n' "${calls[@]}" | paste -d ' ' - verdicts)
    run -159 "${@:2}" probe_call getppid thread:getsid getppid
    [[ $(grep -cx ok <<<"$output") == 1 ]]
}

# The rest holds for every version of systemd.

systemd_gives_errnos() {
    snug gen --format systemd --on-violation errno -o seccomp.conf probe.trace refusal.json
    run -0 via_systemd probe_call getppid getsid mkdirat getpgid clone3 1000
    same "${lines[*]}" "ok EPERM EPERM EACCES ENOSYS ENOSYS"
    # Podman's default answers ENOSYS, which is the filter's own default too.
    jq '.defaultAction = "SCMP_ACT_ERRNO" | .defaultErrnoRet = 38' refusal.json >enosys.json
    snug gen --format systemd -o seccomp.conf probe.trace enosys.json
    run -0 via_systemd probe_call getppid getsid mkdirat getpgid clone3
    same "${lines[*]}" "ok ENOSYS ENOSYS EACCES ENOSYS"
}

systemd_logs() {
    local tool=stray-$RANDOM$RANDOM tries
    # The kernel's log is shared and keeps old records, so the name is new.
    mkdir programs && cp "$PROGRAMS/probe_call" "programs/$tool"
    snug gen --format systemd --on-violation log -o seccomp.conf probe.trace
    # The kernel prints ten records in five seconds, whoever causes them, and a test
    # that runs beside this one may use them all for minutes.
    for ((tries = 0; tries < 50; tries++)); do
        PROGRAMS=$PWD/programs UNIT_SETTING=SystemCallLog=mount run -0 via_systemd "$tool" getppid getsid
        same "${lines[*]}" "ok ok"
        sleep 0.5
        dmesg | grep "type=1326 .*$tool" >records && break
        sleep 5
    done
    snug gen --fit exact --runtime none -o logged.json records
    same "$(allowed_names logged.json)" " getsid "
}

systemd_adds_nothing() {
    # The manager's libc may be newer than the trace's, and then calls fstat.
    snug gen --format systemd --fit exact --allow fstat -o seccomp.conf probe.trace
    run -0 via_systemd probe_call --fork getppid getpgid sched_yield 444
    # 444 is landlock_create_ruleset, which the set has in 257 but not in 252.
    same "${lines[*]}" "ok killed killed killed"
}

# 102 is socketcall, whose operations 1 and 2 are socket and bind.
systemd_filters_i386() {
    jq '.architectures = ["SCMP_ARCH_X86_64", "SCMP_ARCH_X86"]' refusal.json >both.json
    snug gen --format systemd -o seccomp.conf probe.trace both.json
    run -0 via_systemd probe_call --fork getppid getsid i386:{64,147,132,102\,1,102\,2}
    same "${lines[*]}" "ok killed ok killed EACCES EFAULT killed"
}

systemd_changes_user() {
    run -0 --separate-stderr via_systemd_as_nobody probe_call getppid clone3 getpgid
    same "${lines[*]}" "ok ENOSYS EACCES"
    run -255 --separate-stderr via_systemd_as_nobody probe_call getppid getsid getppid
    same "$output" ok
    snug gen --format systemd --on-violation errno --allow capget -o seccomp.conf probe.trace
    run -0 --separate-stderr via_systemd_as_nobody probe_call getppid getsid
    same "${lines[*]}" "ok EPERM"
}

systemd_overrules_unit() {
    UNIT_SETTING=SystemCallFilter=@system-service run -159 via_systemd probe_call mkdirat
    UNIT_SETTING=SystemCallErrorNumber=EPERM run -159 via_systemd probe_call mkdirat
    UNIT_SETTING=RestrictAddressFamilies=AF_INET run -0 via_systemd probe_call socket,1,1 socket,2,1
    same "${lines[*]}" "ok EAFNOSUPPORT"
}
