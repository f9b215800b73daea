#!/usr/bin/env bats
# A real MCP server from npm, set up as examples/mcp says.
# shellcheck disable=SC2016 # the backquotes are Markdown's

load ../lib/helpers
load ../lib/account

setup() {
    make_account /tmp
    cp -r "$ROOT/examples/mcp" "$WORK/example"
    SETTINGS+=("EXAMPLE=$WORK/example")
}

# Usage: step GREP-ARGUMENT...   Picks from the commands of the example.
step() {
    sed -n '/^```sh/,/^```$/{/^```/!p}' "$WORK/example/README.md" | grep "$@"
}

@test "under its learned profile, a denied call reaches the client as an error and the server goes on" {
    # As the caller, who has the registry's settings.
    eval "$(step ^npm | sed "s,~,$WORK/home,") --no-audit --no-fund --ignore-scripts"
    ((EUID != 0)) || chown -R 65534:65534 "$WORK/home"
    as_user sh -c 'echo one >README.md; mkdir ../project; echo two >../project/other.txt; echo KEY >../project/.env'
    as_user bash -ec "$(step -v ^npm)"
    local command
    mapfile -t command < <(jq -r --arg home "$WORK/home" \
        '.mcpServers.files | .command, .args[] | sub("^/home/me"; $home)' "$WORK/example/config.json")
    as_user "$WORK/example/client.py" "${command[@]}" >"$BATS_TEST_TMPDIR/results" <<'END'
{"name": "read_text_file", "arguments": {"path": "other.txt"}}
{"name": "write_file", "arguments": {"path": "new.txt", "content": "x"}}
{"name": "create_directory", "arguments": {"path": "new"}}
{"name": "read_text_file", "arguments": {"path": ".env"}}
{"name": "directory_tree", "arguments": {"path": "."}}
END
    jq -e -s 'map(.isError == true) == [false, true, true, true, false]
        and (map(.content[0].text) | .[0] == "two\n" and (.[1] | startswith("EPERM: operation not permitted, open"))
            and (.[3] | startswith("EACCES")) and (.[4] | contains("other.txt")))' "$BATS_TEST_TMPDIR/results"
    [[ ! -e ../project/new.txt && ! -e ../project/new ]]
}
