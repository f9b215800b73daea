# shellcheck shell=bash
# Each real enforcer as one function, via_NAME COMMAND..., with the command's
# output and status. They read what write_forms left in the current directory,
# and find the command in $ROOTFS. Load helpers and engines first.

CONDA=$BUILD/conda

# Usage: need_conda PACKAGE...   Installs them in $CONDA/FIRST-PACKAGE, once.
need_conda() {
    local prefix=$CONDA/$1
    [[ ! -e $prefix/complete ]] || return 0
    command -v micromamba >/dev/null || skip "needs micromamba"
    mkdir -p "$CONDA" 2>/dev/null || true
    [[ -w $CONDA ]] || skip "cannot install in $CONDA"
    rm -rf "$prefix"
    micromamba create -y -q -p "$prefix" -c conda-forge "$@"
    touch "$prefix/complete"
}

# Usage: write_forms [OPTION...] FILE...
write_forms() {
    snug gen -o profile.json "$@"
    snug gen -o gvisor.json --runtime gvisor "$@"
    snug gen -o filter.c --format c "$@"
    snug gen -o filter.bpf --format bpf "$@"
    snug gen -o resource.yaml --format kubernetes "$@"
    snug gen -o seccomp.conf --format systemd "$@"
}

unique_name() {
    echo "snug-$BASHPID-$SRANDOM"
}

# Usage: remove_cgroup NAME
remove_cgroup() {
    local top
    for top in /sys/fs/cgroup/{,*/}"$1"; do
        [[ ! -d $top ]] || find "$top" -depth -type d -delete
    done
}

# Usage: privately COMMAND...
# Engines keep state in fixed places, whatever their options say. And crun
# refuses a machine that mounts both versions of cgroups.
privately() {
    # shellcheck disable=SC2016
    exec unshare --mount sh -ec '
        for place in /run /dev/shm /var/lib; do mount -t tmpfs none $place; done
        ! mountpoint -q /sys/fs/cgroup/unified || umount /sys/fs/cgroup/unified
        exec "$@"' sh "$@"
}

via_snug() {
    snug run -p profile.json -- "$@"
}

via_snug_unsupervised() {
    snug run --no-supervise -p profile.json -- "$@"
}

via_c() {
    [[ -x $1.confined ]] ||
        cc -D_GNU_SOURCE -pthread -o "$1.confined" "$ROOT/tests/workloads/$1.c" filter.c -lseccomp
    "./$1.confined" "${@:2}"
}

via_bwrap() {
    bwrap --ro-bind / / --seccomp 9 "$@" 9<filter.bpf
}

# For setup_file, in place of start_docker. Containers inherit the shield.
start_shielded_docker() {
    mkdir shielded
    printf '#!/bin/sh\nexec probe_shield %s "$@"\n' "$(type -P dockerd)" >shielded/dockerd
    chmod +x shielded/dockerd
    PATH=$PWD/shielded:$PATH start_docker
}

# Usage: via_docker [OPTION...] COMMAND...   Each option is one word.
via_docker() {
    local options=()
    while [[ $1 == -* ]]; do
        options+=("$1")
        shift
    done
    docker_confined profile.json "${options[@]}" "$IMAGE" "$@"
}

via_docker_terminal() {
    via_docker -t "$@" | tr -d '\r'
    return "${PIPESTATUS[0]}"
}

# The container's first process is a probe that waits in read.
via_docker_exec() {
    local container status=0
    container=$(via_docker -d -i probe_call --wait)
    docker exec "$container" "$@" || status=$?
    docker rm -f "$container" >/dev/null
    return "$status"
}

# Usage: via_podman RUNTIME [OPTION...] COMMAND...
via_podman() {
    local runtime=$1 name options=() status=0
    shift
    while [[ $1 == -* ]]; do
        options+=("$1")
        shift
    done
    name=$(unique_name)
    (privately env -u DOCKER_CONFIG podman --runtime "$runtime" --storage-driver vfs --events-backend none \
        --cgroup-manager cgroupfs --network-config-dir /run/networks \
        run --rm --network none --cgroup-parent "/$name" --cgroups no-conmon \
        --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 \
        --security-opt seccomp=profile.json "${options[@]}" --rootfs "$ROOTFS" "$@") || status=$?
    remove_cgroup "$name"
    return "$status"
}

# For setup_file, with stop_containerd in teardown_file.
start_containerd() {
    need_package containerd
    CONTAINERD_DIRECTORY=$(mktemp -d /tmp/snug-c.XXXXXX)
    local home=$CONTAINERD_DIRECTORY
    export CONTAINERD_ADDRESS=$home/sock
    cat >"$home/config.toml" <<END
version = 2
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
END
    privately containerd --config "$home/config.toml" --address "$home/sock" \
        --root "$home/root" --state "$home/state" </dev/null >"$home/log" 2>&1 3>&- &
    CONTAINERD_PID=$!
    wait_until test -S "$home/sock"
}

stop_containerd() {
    [[ -n ${CONTAINERD_PID:-} ]] || return 0
    kill "$CONTAINERD_PID" 2>/dev/null || true
    wait "$CONTAINERD_PID" || true
    rm -rf "$CONTAINERD_DIRECTORY"
}

# Usage: via_ctr PROFILE COMMAND...
via_ctr() {
    ctr run --rm --fifo-dir "$PWD/fifos" --cgroup "" --seccomp --seccomp-profile "$1" \
        --env PATH=/usr/local/bin --rootfs "$ROOTFS" "$(unique_name)" "${@:2}" </dev/null
}

# The operator writes the resource's spec to each node as JSON.
via_kubernetes() {
    python3 -c 'import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin)["spec"], sys.stdout)' \
        <resource.yaml >spec.json
    via_ctr spec.json "$@"
}

# Usage: write_bundle PROFILE EDIT COMMAND...   EDIT is a jq filter.
write_bundle() {
    rm -f config.json
    runc spec
    printf '%s\n' "${@:3}" | jq -nR --slurpfile config config.json --slurpfile profile "$1" \
        --arg root "$ROOTFS" '$config[0] | .root.path = $root | .linux.seccomp = $profile[0]
            | del(.process.capabilities.ambient)
            | .process += {args: [inputs], terminal: false, noNewPrivileges: false} | '"$2" >edited
    mv edited config.json
}

# Usage: run_bundle RUNTIME [OPTION...]
run_bundle() {
    (privately "$@" run "$(unique_name)" </dev/null)
}

# Usage: via_runtime RUNTIME COMMAND...
via_runtime() {
    write_bundle profile.json . "${@:2}"
    run_bundle "$1"
}

# Usage: [BUNDLE_EDIT=...] via_runtime_exec RUNTIME COMMAND...
via_runtime_exec() {
    write_bundle profile.json "${BUNDLE_EDIT:-.}" probe_call --wait
    [[ -p held ]] || mkfifo held
    # shellcheck disable=SC2016
    (privately sh -c 'runtime=$1 name=$2 && shift 2
        "$runtime" run --detach "$name" <>held >log 2>&1 || { cat log; exit 1; }
        "$runtime" exec "$name" "$@" </dev/null
        status=$?
        "$runtime" delete --force "$name" && exit $status' sh "$1" "$(unique_name)" "${@:2}")
}

run_gvisor() {
    run_bundle runsc --network=none --ignore-cgroups "$@" 2>&1 | cat
    return "${PIPESTATUS[0]}"
}

via_gvisor() {
    write_bundle gvisor.json . "$@"
    run_gvisor --oci-seccomp
}

# Usage: [UNIT_SETTING=...] write_unit COMMAND...
write_unit() {
    mkdir -p units/probe.service.d
    cp seccomp.conf units/probe.service.d
    printf '%s\n' '[Service]' Type=oneshot StandardOutput=file:/run/output \
        "${UNIT_SETTING:-}" "ExecStart=$PROGRAMS/$*" >units/probe.service
}

# Usage: write_manager_bundle EDIT COMMAND...
# A container for systemd, which borrows this machine's /usr or the one in $SYSTEM.
write_manager_bundle() {
    mkdir -p manager/etc
    ln -sf -t manager usr/{bin,lib,lib64,sbin}
    echo 0123456789abcdef0123456789abcdef >manager/etc/machine-id
    # shellcheck disable=SC2016
    ROOTFS=$PWD/manager write_bundle /dev/null '
        def bind($from; $to): {source: $from, destination: $to, options: ["rbind", "ro"]};
        .linux.namespaces |= (. + [{type: "cgroup"}] | unique)
        | (.mounts[] | select(.type == "cgroup")).options -= ["ro"]
        | .process.env += ["SYSTEMD_UNIT_PATH=/units:"]
        | .mounts += [bind(env.SYSTEM + "/usr"; "/usr"), bind("units"; "/units"),
            {type: "tmpfs", source: "tmpfs", destination: "/run"},
            bind(env.PROGRAMS; env.PROGRAMS)] | '"$1" "${@:2}"
}

# A user's service manager.
via_systemd() {
    write_unit "$@"
    cat >units/drive <<'END'
export XDG_RUNTIME_DIR=/run/user HOME=/run
mkdir -p /run/systemd/system /run/user
/lib/systemd/systemd --user >/run/log 2>&1 &
until systemctl --user show-environment >/dev/null 2>&1; do
    kill -0 $! || { cat /run/log; exit 1; }
    sleep 0.02
done
systemctl --user start probe.service 2>/dev/null
cat /run/output
eval "$(systemctl --user show -p Result -p ExecMainStatus probe.service)"
case $Result in signal | core-dump) exit $((128 + ExecMainStatus)) ;; esac
exit "$ExecMainStatus"
END
    write_manager_bundle . sh /units/drive
    run_bundle runc
}

# The system's manager, which alone can change a service's user. It ends with the
# service's status, or with 255 after a signal.
via_systemd_as_nobody() {
    local status=0
    write_unit "$@"
    printf '%s\n' User=nobody StandardOutput=file:/output '[Unit]' DefaultDependencies=no \
        {Success,Failure}Action=exit-force >>units/probe.service
    write_manager_bundle '.process.env += ["container=oci"]
        | .process.capabilities[] += ["CAP_SETUID", "CAP_SETGID", "CAP_SETPCAP"]
        | .mounts += [{source: "output", destination: "/output", options: ["bind"]},
            {type: "tmpfs", source: "tmpfs", destination: "/run/lock"}]' \
        /lib/systemd/systemd --system --unit=probe.service
    cp /etc/{passwd,group} manager/etc
    : >output
    # Not through privately: runc must see every hierarchy of cgroups, so that the
    # manager has a cgroup of its own in each.
    unshare --mount runc --root state run "$(unique_name)" </dev/null >&2 || status=$?
    cat output
    return "$status"
}

# For a test, with stop_kubernetes in teardown. Exports KUBECONFIG. The servers
# get a network of their own, so that no port can clash.
start_kubernetes() {
    need_conda kubernetes-server kubernetes-client etcd
    PATH=$CONDA/kubernetes-server/bin:$PATH
    export KUBECONFIG=$PWD/kubeconfig
    openssl genrsa -out account.key 2048 2>/dev/null
    echo test,admin,1,system:masters >tokens.csv
    unshare --net etcd --data-dir etcd --unsafe-no-fsync </dev/null >etcd.log 2>&1 3>&- &
    ETCD_PID=$!
    wait_until grep -q . etcd.log
    nsenter --net -t "$ETCD_PID" busybox ip link set lo up
    nsenter --net -t "$ETCD_PID" kube-apiserver --etcd-servers http://127.0.0.1:2379 \
        --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port 6443 \
        --endpoint-reconciler-type none --cert-dir certificates --token-auth-file tokens.csv \
        --service-account-key-file account.key --service-account-signing-key-file account.key \
        --service-account-issuer test --service-cluster-ip-range 10.0.0.0/24 \
        </dev/null >apiserver.log 2>&1 3>&- &
    APISERVER_PID=$!
    wait_until test -s certificates/apiserver.crt
    wait_until kube get --raw /readyz &>/dev/null
}

kube() {
    nsenter --net -t "$ETCD_PID" kubectl --server https://127.0.0.1:6443 --token test \
        --certificate-authority certificates/apiserver.crt --cache-dir cache "$@"
}

stop_kubernetes() {
    local pid
    for pid in ${APISERVER_PID:-} ${ETCD_PID:-}; do
        kill -KILL "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
}
