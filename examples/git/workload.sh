#!/bin/bash
# Reads a repository: history, differences, status and search.
# shellcheck source=examples/library.sh
source "$(dirname "$0")/../library.sh"

# Without these, status and diff would write a refreshed index.
export GIT_OPTIONAL_LOCKS=0
printf '[user]\nname = Ada\nemail = ada@example.invalid\n[diff]\nautoRefreshIndex = false\n' >.gitconfig
git init -q -b main repository
cd repository
mkdir source
seq 5000 >source/numbers
ln -s source/numbers link
git add . && git commit -q -m packed && git tag first && git gc -q
echo needle >>source/numbers
git commit -q -a -m loose
echo changed >>source/numbers

expect 0 packed git log --graph --stat --date=local
expect 0 +needle git show
expect 0 +changed git diff first
expect 0 'M source/numbers' git status --short --branch
expect 0 'On branch main' git -C source status
expect 0 Ada git blame -L 1,2 source/numbers
expect 0 numbers:needle git grep --threads 4 needle
expect 0 source/numbers git ls-files
expect 0 main git branch --all --verbose
expect 0 first-1 git describe --tags
expect 0 5000 git cat-file -p first:source/numbers
expect 0 repository git rev-parse --show-toplevel
expect_on_terminal 0 'On branch main' git --no-pager status
expect_on_terminal 0 Ada git --no-pager blame -L 1,2 source/numbers
expect 128 'unknown revision' git log absent
expect 128 'not a git repository' git -C .. status
