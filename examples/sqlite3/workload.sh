#!/bin/bash
# Creates, queries, imports into and backs up databases. It starts no other program.
# shellcheck source=examples/library.sh
source "$(dirname "$0")/../library.sh"

seq -f '%g,some words to fill the pages' 30000 >rows.csv

expect 0 42 sqlite3 :memory: 'select 6 * 7'
expect 0 '' sqlite3 data.db 'create table t(n integer, words)' '.import --csv rows.csv t'
# A journal takes its database's mode.
chmod 666 data.db
expect 0 450015000 sqlite3 -readonly -json data.db 'select sum(n) from t'
expect 0 '' sqlite3 data.db 'pragma cache_size = 10; create index i on t(words, n); vacuum'
expect 0 30000 sqlite3 data.db <<<'begin; delete from t; rollback; select count(*) from t;'
expect 0 wal sqlite3 data.db 'pragma journal_mode = wal' 'delete from t where n > 9' 'vacuum'
expect 0 'INSERT INTO' sqlite3 data.db '.backup copy.db' '.timer on' 'select datetime()' .dump
expect 0 '' sqlite3 copy.db '.once rows.txt' 'select * from t'
expect 5 locked sqlite3 copy.db 'begin exclusive' '.connection 1' '.open copy.db' '.timeout 10' 'delete from t'
expect 1 'no such table' sqlite3 data.db 'select * from absent'
expect 26 'not a database' sqlite3 rows.csv 'select * from t'
expect 1 'unable to open' sqlite3 absent/data.db 'select 1 from t'
