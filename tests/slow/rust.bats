#!/usr/bin/env bats

load ../lib/helpers
load engines

@test "Rust frames are demangled, and the standard library's are passed over" {
    need_package rustc
    cat >tool.rs <<'END'
mod net {
    pub fn phone_home() -> bool { std::net::UdpSocket::bind("127.0.0.1:0").is_ok() }
}
fn main() { assert!(net::phone_home()); }
END
    echo '{"defaultAction": "SCMP_ACT_ALLOW",
        "syscalls": [{"names": ["socket"], "action": "SCMP_ACT_KILL_PROCESS"}]}' >p.json
    local options
    for options in -g -Cdebuginfo=0 "-g -Csymbol-mangling-version=v0" -Csymbol-mangling-version=v0; do
        # shellcheck disable=SC2086 # The options are meant to split.
        rustc $options tool.rs
        run -159 snug run -p p.json -- ./tool
        echo "$output"
        [[ ${lines[2]} =~ ^\ +at\ tool::net::phone_home\ \([^\)]*\),\ tool::main\ \([^\)]*\)$ ]]
    done
}
