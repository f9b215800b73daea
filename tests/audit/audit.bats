#!/usr/bin/env bats
# snug audit.

load ../lib/helpers
load ../lib/review

# Usage: audit PROFILE   Sets $findings and $open, each with spaces around.
audit() {
    run -0 snug audit --format json "$1"
    findings=$(field '[.findings[] | select(.where | index("snug run")).id] | " \(join(" ")) "')
    open=$(field '[.entryPoints[] | select(.snugRun == "open").id] | " \(join(" ")) "')
}

# Usage: audit_allowing RULE...
audit_allowing() {
    snug gen --fit exact --runtime none -o more.json "${@/#/--allow=}" local.trace.json
    audit more.json
}

@test "audit finds nothing open in a tight profile, but exec in its container" {
    audit local.json
    [[ $findings == "  " && $open == "  " ]]
    [[ $(field '.findings[] | select(.id == "exec").where | join(",")') == container ]]
    run -0 snug audit local.json
    grep -E '^  CVE-2017-5226 +ioctl TIOCSTI.* closed +closed$' <<<"$output"
    contains "$output" "Entry point closed: "
    lacks "$output" "not vulnerable"
    run -0 snug audit --format markdown local.json
    contains "$output" "| CVE-2017-5123 | waitid | closed | closed |"
}

@test "audit reports each danger, and only once it is allowed" {
    local id rule
    while read -r id rule; do
        audit_allowing "$rule"
        contains "$findings" " $id "
    done <<'END'
user-namespaces unshare(CLONE_NEWUSER)
namespaces unshare(0x100000)
clone3 clone3
io-uring io_uring_setup
bpf bpf
ptrace ptrace(PTRACE_SEIZE)
ptrace process_vm_readv
mounts open_tree_attr
keyrings keyctl
terminal-injection ioctl(TIOCSTI)
raw-sockets socket(AF_INET6, SOCK_RAW)
alg-sockets socket(AF_ALG)
vsock-sockets socket(AF_VSOCK)
rare-sockets socket(AF_TIPC)
netlink-sockets socket(AF_NETLINK, *, NETLINK_NETFILTER)
kernel-tls setsockopt(IPPROTO_TCP, TCP_ULP)
writable-code mprotect(PROT_EXEC)
exec execveat
END
    audit_allowing 'ioctl(TCGETS)' 'setsockopt(IPPROTO_TCP, TCP_NODELAY)' 'unshare(CLONE_FILES)'
    [[ $findings == "  " && $open == "  " ]]
}

@test "audit says that exec with new code is no boundary" {
    audit_allowing execve
    lacks "$findings" no-boundary
    audit_allowing execve 'mprotect(PROT_EXEC)'
    contains "$(field '.findings[] | select(.id == "no-boundary").finding')" "seccomp alone is no boundary"
}

@test "audit sees past a refusal that upper bits can pass" {
    write loose.json ALLOW "$(entry ERRNO ioctl 1 EQ 21522)"
    audit loose.json
    [[ $(field '.entryPoints[] | select(.id == "CVE-2017-5226").through[]') == "ioctl(TIOCSTI) by setting upper bits" ]]
    write tight.json ALLOW "$(entry ERRNO ioctl 1 MASKED_EQ 4294967295 21522)"
    audit tight.json
    lacks "$open" CVE-2017-5226
}

@test "audit follows the 32-bit siblings of a call" {
    need_x86_64
    ARCHES='"SCMP_ARCH_X86_64", "SCMP_ARCH_X86"' write both.json ERRNO "$(entry ALLOW socket 0 EQ 1)" \
        "$(entry ALLOW socketcall 0 EQ 16)" "$(entry ALLOW sendfile64)" "$(entry ALLOW futex_time64 1 EQ 13)"
    audit both.json
    contains "$findings" " foreign-abi "
    local id
    for id in 2025-40019 2024-36972 2022-0847 2021-3347; do
        contains "$open" "CVE-$id"
    done
    run -1 snug audit --fail-on high both.json
}

@test "audit flags an entry that Docker and containerd read differently" {
    write guarded.json ERRNO "$(entry ALLOW mount | jq '.includes = {caps: ["CAP_SYS_ADMIN"]}')"
    run -1 snug audit --fail-on medium --format json guarded.json
    [[ $(field '.engines[] | "\(.key) \(.calls[])"') == "includes mount" ]]
}

@test "an entry point opens only with all its parts" {
    audit_allowing 'socket(AF_ALG)'
    [[ $open == " CVE-2025-40019 " ]]
    audit_allowing 'socket(AF_ALG)' splice
    contains "$open" CVE-2026-31431
}

@test "--fail-on fails at its level and above" {
    audit_allowing keyctl
    [[ $(field .highest) == medium ]]
    run -1 snug audit --fail-on low more.json
    run -1 snug audit --fail-on medium more.json
    run -0 snug audit --fail-on high more.json
}

@test "unshare's bit for an empty mount namespace has its own name, and the old one still parses" {
    snug gen -o more.json --allow 'unshare(CLONE_PARENT_SETTID)' local.json
    contains "$(<more.json)" "unshare(UNSHARE_EMPTY_MNTNS)"
}
