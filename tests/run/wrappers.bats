#!/usr/bin/env bats
# A profile inside a SeccompProfile or a config.json, and files that only look like one.
# shellcheck disable=SC2154 # run sets $stderr

load ../lib/helpers
load ../lib/foreign

# Usage: resource [LINE...]   It refuses getppid; the lines go on from that entry.
resource() {
    printf '%s\n' "apiVersion: security-profiles-operator.x-k8s.io/${VERSION:-v1}" \
        'kind: SeccompProfile' 'metadata:' '  name: tool' 'spec:' \
        '  defaultAction: SCMP_ACT_ALLOW' '  syscalls:' '  - action: SCMP_ACT_ERRNO' \
        '    names: [getppid]' "$@"
}

to_json() {
    python3 -c 'import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)'
}

config() {
    jq '{ociVersion: "1.0.2", process: {args: ["sh"]}, linux: {seccomp: .}}'
}

@test "every subcommand reads each wrapper as the bare profile" {
    deny_list '{"names": ["getppid"], "action": "SCMP_ACT_ERRNO"}'
    mv p.json bare.json
    resource >v1.yaml
    VERSION=v1beta1 resource | to_json >v1beta1.json
    config <bare.json >config.json
    local file
    for file in v1.yaml v1beta1.json config.json; do
        cp "$file" p.json
        gives getppid=EPERM getsid=ok
        snug check -p "$file" -- true
        cmp <(snug gen bare.json) <(snug gen "$file")
        cmp <(snug show bare.json | sed 1d) <(snug show "$file" | sed 1d)
        cmp <(snug audit bare.json | sed 1d) <(snug audit "$file" | sed 1d)
        contains "$(snug diff bare.json "$file")" "They mean the same."
        contains "$(snug scan -p "$file" "$PROGRAMS/probe_call")" "The profile has a rule for each"
    done
}

@test "snug's own resource runs the tool, and means to an engine what the JSON does" {
    profile_of tool probe_call --fork getppid
    snug gen --format kubernetes -o p.json tool.trace.json
    gives getppid=ok socket,2,1=killed
    snug diff --format json tool.json p.json >changes || true
    same "$(jq -c '[.changes[].where[]] | unique' changes)" '["snug run"]'
}

@test "a resource is found in a manifest, in a list, and as kubectl saves it" {
    { printf -- '---\n# none\n---\napiVersion: v1\nkind: Pod\nmode: 0644\n---\n' && resource && echo ---; } >p.json
    gives getppid=EPERM
    resource '  state: Enabled' 'status:' '  localhostProfile: operator/tool.json' |
        sed 's/^  name: tool/&\n  managedFields:\n  - fieldsV1:\n      f:spec:\n        .: {}\n        k:{"type":"Ready"}: {}\n    time: "2026-01-02T03:04:05Z"/' >saved
    cp saved p.json
    gives getppid=EPERM
    { printf 'apiVersion: v1\nkind: List\nitems:\n-\n' && sed 's/^/  /' saved; } >list
    cp list p.json
    gives getppid=EPERM
    to_json <list >p.json
    gives getppid=EPERM
    sed 's/$/\r/' saved | iconv -t UTF-16 >p.json
    gives getppid=EPERM
}

@test "a manifest with no profile or two is refused, as is a config.json with none" {
    printf 'apiVersion: v1\nkind: Pod\n' >p.json
    is_refused "has no SeccompProfile"
    { resource && echo --- && resource; } >p.json
    is_refused "p.json:11" "2 SeccompProfiles"
    echo null | config >p.json
    is_refused "no linux.seccomp"
}

@test "aliases and hexadecimal are read, and errno 0 is the operator's EPERM" {
    resource '    errnoRet: 0' '    args: &one [{index: 0, op: SCMP_CMP_EQ, value: 0x10}]' \
        '  - {action: SCMP_ACT_ERRNO, errnoRet: 2, names: [sched_yield], args: *one}' >p.json
    gives getppid,16=EPERM getppid,10=ok sched_yield,16=ENOENT sched_yield,0=ok
    run -0 snug show p.json
    contains "$output" "p.json:8: spec.syscalls[0]: the operator drops an errnoRet of 0"
}

@test "what could change a resource's meaning is refused at its line" {
    local line message
    while IFS='|' read -r line message; do
        resource "$line" >p.json
        is_refused "p.json:1" "$message"
    done <<'END'
  baseProfileName: runc|10: spec.baseProfileName: the cluster adds the rules of "runc"
  defaultErrnoRet: 38|10: spec: unknown key "defaultErrnoRet"
    includes: {caps: [CAP_BPF]}|10: spec.syscalls[0]: unknown key "includes"
syscalls: []|10: unknown key "syscalls"
  syscalls: []|10:3: this key is given twice
    <<: {errnoRet: 2}|10:5: snug does not merge
    errnoRet: !!int 2|does not read tags
    errnoRet: 010|10: spec.syscalls[0].errnoRet: expected a whole number
    errnoRet: 1_0|expected a whole number
    errnoRet: 1e1|expected a whole number
    errnoRet: "1"|expected a whole number
    errnoRet: 18446744073709551617|expected a whole number
    "names\0": []|NUL
    args: &loop [*loop]|this alias names no value
    args: [|not valid YAML
END
    VERSION=v2 resource >p.json
    is_refused "p.json:1: apiVersion"
}

@test "a key that only Docker reads is refused in a config.json" {
    deny_list "$(refusal '"excludes": {"caps": ["CAP_KILL"]}')"
    config <p.json >config.json
    mv config.json p.json
    is_refused "linux.seccomp.syscalls[0].excludes" "a runtime ignores it"
}

@test "the limits hold for YAML, with an alias counted as a copy" {
    local i
    resource status: '  a0: &a0 [x, x]' >p.json
    cp p.json deep
    for i in {1..40}; do
        echo "  a$i: &a$i [*a$((i - 1)), *a$((i - 1))]" >>p.json
        echo "  a$i: &a$i [*a$((i - 1))]" >>deep
    done
    is_refused "too many values"
    mv deep p.json
    is_refused "too deep"
    resource "status: $(printf '[%.0s' {1..5000})" >p.json
    is_refused "p.json:10:" "too deep"
    resource "status: {$(printf 'k%d: 1, ' {1..300})}" >p.json
    is_refused "too many keys"
}

@test "a file that looks like a profile is named, with its line and a remedy" {
    local content what remedy
    while IFS='|' read -r content what remedy; do
        printf '%b\n' "$content" >p.json
        is_refused "p.json:2" "$what" "$remedy"
    done <<'END'
# Hardening\n[Service]\nSystemCallFilter=@system-service|a systemd unit|snug trace
# Policy\nread: 1\nioctl: arg1 == 0x5401|a minijail policy|--format bpf
{"vmm": {"default_action": "trap",\n"filter_action": "allow", "filter": []}}|Firecracker|snug trace
[{"Id": "1",\n"HostConfig": {"SecurityOpt": null}}]|docker inspect|SecurityOpt
{\n// Strict\n"defaultAction": "SCMP_ACT_KILL"}|JSON with comments|remove them
{"defaultAction":\n"SCMP_ACT_KILL" /* strict */}|JSON with comments|remove them
---\ndefaultAction: SCMP_ACT_KILL|no SeccompProfile around it|write it as JSON
END
}

@test "gen -o keeps a config.json or a manifest, and replaces only its own resource" {
    deny_list "$(refusal)"
    config <p.json >config.json
    resource | to_json >resource.json
    snug gen --format kubernetes -o own.yaml p.json
    snug gen --format kubernetes -o own.yaml --deny chroot own.yaml
    [[ ! -e own.yaml.1 ]]
    { sed s/own/more/ own.yaml && printf -- '---\napiVersion: v1\nkind: Pod\n'; } >more.yaml
    sed 's/own/labelled/; s/^metadata:/&\n  labels: {team: a}/' own.yaml >labelled.yaml
    local pair file
    for pair in docker:{config.json,resource.json,own.yaml} kubernetes:{more,labelled}.yaml; do
        file=${pair#*:}
        cp "$file" before
        if [[ $pair == docker:* ]]; then
            run -2 snug gen -o "$file" "$file"
            contains "$output" "would put a bare profile in place of $file"
        fi
        run -0 snug gen --format "${pair%:*}" -o "$file" before
        contains "$output" "kept as $file.1"
        cmp before "$file.1"
    done
}

@test "the operator's published profiles load" {
    need_data
    run -0 snug show "$DATA/spo-baseprofile-runc.yaml" capset
    contains "$output" allow
}
