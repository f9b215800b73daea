# shellcheck shell=bash
# Debian's arm64 Linux under QEMU, and snug built for it. Load helpers and
# engines first. Downloads and objects stay in $BUILD/arm64 for the next run.

CROSS=$BUILD/arm64
SYSROOT=$CROSS/sysroot
CROSS_CC=aarch64-linux-gnu-gcc
SYSROOT_PACKAGES=(libc6 libgcc-s1 libseccomp{2,-dev} libjson-c{5,-dev} libyaml{-0-2,-dev}
    libdw{1,-dev} libelf{1,-dev} libbpf{1,-dev} libcapstone-dev libiberty-dev zlib1g{,-dev}
    liblzma{5,-dev} libbz2-{1.0,dev} musl{,-dev} busybox-static apparmor libapparmor1 jq libjq1 libonig5
    bash libtinfo6 coreutils libacl1 libattr1 libgmp10 libselinux1 libpcre2-8-0
    util-linux libcap-ng0 libselinux1-dev libsepol{2,-dev} libpcre2-dev
    selinux-policy-default policycoreutils libaudit1 nginx{,-common} libssl3 libcrypt1)

# The host's sources, with lists and a package state of its own.
arm64_apt() {
    "$1" -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o Dir::State::Lists="$CROSS/apt/lists" -o Dir::State::status="$CROSS/apt/status" \
        -o Dir::Cache="$CROSS/apt/cache" -o APT::Sandbox::User="$(id -un)" \
        -o Acquire::Retries=3 "${@:2}"
}

fetch_sysroot() (
    local kernel package link

    [[ $(cat "$SYSROOT/packages" 2>/dev/null) != "${SYSROOT_PACKAGES[*]}" ]] || return 0
    rm -rf "$CROSS"
    mkdir -p "$SYSROOT" "$CROSS"/apt/{lists/partial,cache/archives/partial}
    cd "$CROSS/apt" || return
    : >status
    # These hooks would act on the host's own cache.
    printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >no-hooks
    arm64_apt apt-get -c no-hooks -qq update
    kernel=$(arm64_apt apt-cache depends linux-image-cloud-arm64 | awk '/Depends:/ { print $2; exit }')
    arm64_apt apt-get -qq download "$kernel" "${SYSROOT_PACKAGES[@]}"
    dpkg-deb --fsys-tarfile "$kernel"_*.deb |
        tar -x -C "$CROSS" --wildcards --transform 's|.*/||;s|-.*||' './boot/vmlinuz-*' '*/overlay.ko'
    for package in "${SYSROOT_PACKAGES[@]}"; do
        dpkg-deb -x "$package"_*.deb "$SYSROOT"
    done
    find "$SYSROOT" -lname '/*' | while read -r link; do
        ln -sfnr "$SYSROOT$(readlink "$link")" "$link"
    done
    sed "s|/usr/[a-z]*/aarch64-linux-musl|$SYSROOT&|g" \
        "$SYSROOT/usr/lib/aarch64-linux-musl/musl-gcc.specs" >"$SYSROOT/musl.specs"
    rm -rf "$CROSS/apt"
    echo "${SYSROOT_PACKAGES[*]}" >"$SYSROOT/packages"
)

# The flags of a make around the tests, such as sanitizers, are for the host.
cross_build() {
    env -i PATH="$PATH" PKG_CONFIG_SYSROOT_DIR="$SYSROOT" \
        PKG_CONFIG_LIBDIR="$SYSROOT/usr/lib/aarch64-linux-gnu/pkgconfig" \
        make -s -C "$ROOT" -j"$(nproc)" BUILD="$CROSS" CC="$CROSS_CC" WERROR=1 \
        CLANG='clang -idirafter /usr/aarch64-linux-gnu/include' \
        LDFLAGS="-Wl,-rpath-link,$SYSROOT/lib/aarch64-linux-gnu:$SYSROOT/usr/lib/aarch64-linux-gnu" \
        "$CROSS"/snug{,-static} "${@/#/$CROSS/tests/programs/}"
}

# Usage: cross_compile gcc|musl-gcc ARGUMENT...
cross_compile() {
    local specs=()

    [[ $1 == gcc ]] || specs=(-specs "$SYSROOT/musl.specs")
    "$CROSS_CC" "${specs[@]}" -O1 -g -pthread "${@:2}"
}

add_guest_scripts() {
    install -m 755 "$ROOT/tests/workloads/guest/init.sh" "$1/init"
    install -m 644 "$ROOT"/tests/workloads/guest/{checks,recording}.sh "$1"
}

# Usage: make_guest DIRECTORY [TEST-PROGRAM...]   A root with snug in its /bin.
make_guest() {
    local guest=$1 name

    shift
    need_package qemu-system-arm cpio gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    # Two files of tests may be here at once.
    {
        flock 9
        fetch_sysroot
        cross_build "$@"
    } 9>"$CROSS.lock"
    mkdir -p "$guest"/{bin,dev,etc/apparmor.d,lib,proc,run,sys,tmp}
    cp -a "$SYSROOT"/lib/ld-* "$SYSROOT"/lib/aarch64-linux-{gnu,musl} "$guest/lib"
    cp -a "$SYSROOT"/usr/lib/aarch64-linux-gnu/*.so* "$guest/lib"
    cp "$CROSS/overlay.ko" "$guest/lib"
    cp -a "$SYSROOT/etc/apparmor.d/abi" "$guest/etc/apparmor.d"
    cp "$SYSROOT"/{bin/busybox,sbin/apparmor_parser,usr/bin/aa-exec,usr/bin/jq} "$CROSS/snug" "$guest/bin"
    for name; do
        cp "$CROSS/tests/programs/$name" "$guest/bin"
    done
    printf '%s\n' root:x:0:0::/:/bin/sh user:x:1000:1000::/tmp:/bin/sh >"$guest/etc/passwd"
    printf '%s\n' root:x:0: user:x:1000: >"$guest/etc/group"
    add_guest_scripts "$guest"
}

# Usage: add_bats DIRECTORY   Lets a guest run the tests in tests/trace, from /source.
add_bats() {
    mkdir -p "$1"/{usr/bin,source/tests,build/tests/programs}
    ln -s /bin/{seal,trace}_work "$1/build/tests/programs"
    cp -a "$SYSROOT"/{usr/,}bin/* "$1/usr/bin"
    tar -c -C /usr bin/bats {lib,libexec}/bats-core | tar -x -C "$1/usr"
    cp -a "$ROOT"/tests/{lib,trace} "$1/source/tests"
}

# Usage: make_bare_guest DIRECTORY   A root with no library. Call make_guest first.
make_bare_guest() {
    mkdir -p "$1"/{bin,dev,proc,sys,tmp}
    cp "$SYSROOT/bin/busybox" "$1/bin"
    cp "$CROSS/snug-static" "$1/bin/snug"
    cross_compile gcc -static -o "$1/bin/run_stray" "$ROOT/tests/workloads/run_stray.c"
    add_guest_scripts "$1"
}

# Usage: boot_guest DIRECTORY RESULTS [KERNEL-OPTION]
# Runs the checks, and unpacks what they left.
boot_guest() {
    (cd "$1" && chmod -R a+rX . && find . | cpio --quiet -o -H newc -R 0:0) >"$1.cpio"
    mkdir -p "$2"
    timeout --foreground 1500 qemu-system-aarch64 -M virt -cpu cortex-a72 -smp 2 -m 1024 \
        -nographic -nic none -no-reboot -kernel "$CROSS/vmlinuz" -initrd "$1.cpio" \
        -append "console=ttyAMA0 quiet panic=-1 log_buf_len=4M ${3-}" </dev/null >"$1.console" 3>&- ||
        echo "QEMU failed, or the guest did not finish"
    sed -i 's/\r//g' "$1.console"
    sed '/^results begin$/,/^results end$/d' "$1.console"
    sed -n '/^results begin$/,/^results end$/{//!p}' "$1.console" | base64 -d | tar -xzm -C "$2"
}

# Usage: recall CHECK/STEP   Sets $status, $output and $stderr, as run does.
# shellcheck disable=SC2034 # The tests read them.
recall() {
    status=$(<"$RESULTS/$1.status")
    output=$(<"$RESULTS/$1.out")
    stderr=$(<"$RESULTS/$1.err")
}

# Usage: gave CHECK/STEP STATUS [OUTPUT]
gave() {
    recall "$1"
    same "$1: $status: $output" "$1: $2: ${3-}"
}
