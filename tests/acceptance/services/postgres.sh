#!/bin/bash
# Routine operations of PostgreSQL.
# shellcheck source=tests/acceptance/services/life.bash
. "$(dirname "$0")/life.bash"

PATH=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH
export PGHOST=127.0.0.1 PGDATABASE=postgres PGUSER=app
PORT=5432
STOP_SIGNAL=INT
SERVER=("$(command -v postgres)" -D data -k '' -h 127.0.0.1 -c jit=off)

sql() { timeout 60 psql -qAtv ON_ERROR_STOP=1 "$@"; }

prepare() { initdb -N -A trust -U app data; }
ready() { pg_isready; }
train() { pgbench -iq && pgbench -t 20 -c 2; }

safe_settings() { sql -c 'show all'; }
safe_vacuum() { sql -c 'vacuum (verbose, analyze)'; }
safe_dump() { timeout 60 pg_dump -f dump.sql; }
safe_reload() { signal HUP && eventually logged 'reloading configuration' && sql -c 'select 1'; }

broad_restart_after_crash() { crash && start && logged 'automatic recovery' && sql -c 'select 1'; }
broad_new_database() { sql -c 'create database other' -c 'drop database other'; }
broad_base_backup() { timeout 60 pg_basebackup -N -c fast -D copy; }

broad_sort_on_disk() {
    sql -c "set work_mem = '64kB'" -c 'select * from pgbench_accounts order by filler, -aid offset 99999'
}

broad_parallel_query() {
    sql -c 'set parallel_setup_cost = 0' -c 'set min_parallel_table_scan_size = 0' \
        -c 'explain analyze select count(filler) from pgbench_accounts' | grep 'Workers Launched: [1-9]'
}

broad_statement_timeout() {
    ! sql -c 'set statement_timeout = 100' -c 'select pg_sleep(30)' &&
        logged 'due to statement timeout' && sql -c 'select 1'
}

# For mending. The training shows neither its chmod nor its symlink.
new_tablespace() { mkdir space && sql -c "create tablespace other location '$PWD/space'"; }

stray_program() { sql -c "copy (select 1) to program 'cat'"; }

main "$@"
