#!/usr/bin/env bats
# check tells a probe that gen refuses from a real use of the same call.

load ../lib/helpers
load ../lib/margin

@test "a real Unix socket is listed and can be mended, and the probe of nscd is not" {
    build client <<<'struct sockaddr_un to = {AF_UNIX, "absent"}; getpwuid(0);
        if (later) return connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&to, sizeof to) && errno != ENOENT;'
    later client 159
    run -0 snug check -p client.json -o none.json -- ./client
    jq -e '.calls == []' none.json
    run -159 snug check -p client.json -o more.json -- ./client later
    contains "$output" "outside the profile: socket(AF_UNIX, SOCK_STREAM, 0)"
    contains "$output" "snug run fails it with EAFNOSUPPORT"
    snug gen -o client.json client.json more.json
    snug run -p client.json -- ./client later
}

@test "a Unix socket that is never connected is listed" {
    build idle <<<'getpwuid(0); if (later) socket(AF_UNIX, SOCK_STREAM, 0);'
    later idle 0
    run -159 snug check -p idle.json -- ./idle later
    contains "$output" "outside the profile: socket(AF_UNIX"
}

@test "Python's cache of bytecode is refused quietly, and a directory of its own is listed" {
    unset PYTHONDONTWRITEBYTECODE
    echo 'X = 1' >helper.py
    echo 'import helper, os, sys; sys.argv[1:] and os.mkdir("own")' >job.py
    python3 job.py
    profile_of job python3 job.py
    rm -r __pycache__
    snug run -p job.json -- python3 job.py
    run -0 snug check -p job.json -- python3 job.py
    [[ ! -e __pycache__ ]]
    run -1 snug run -p job.json -- python3 job.py more
    run -159 snug check -p job.json -- python3 job.py more
    grep -E 'outside the profile: mkdir.*"own"' <<<"$output"
    snug gen -o strict.json --deny mkdir --deny mkdirat job.json
    PYTHONDONTWRITEBYTECODE=1 run -159 snug run -p strict.json -- python3 job.py more
    grep -E 'blocked mkdir.*"own"' <<<"$output"
    snug gen -o strict.json strict.json job.trace.json
    PYTHONDONTWRITEBYTECODE=1 run -159 snug run -p strict.json -- python3 job.py more
}

@test "a client's other address family is refused, and check says so" {
    build client <<<'connect(socket(AF_INET, SOCK_STREAM, 0), 0, 0);
        if (later) return socket(AF_INET6, SOCK_STREAM, 0) < 0 && errno == EAFNOSUPPORT ? 7 : 0;'
    later client 7
    run -7 snug check -p client.json -- ./client later
    contains "$output" "socket(AF_INET6, SOCK_STREAM, 0) failed, as it would under snug run"
}
