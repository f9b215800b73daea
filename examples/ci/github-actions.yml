# Copy to .github/workflows/seccomp.yml, and snug-ci.sh to ci/.
name: seccomp

on: pull_request

permissions:
  contents: read

env:
  SNUG_BACKEND: ptrace
  SNUG_SHARDS: 1 2 # as in the matrix

jobs:
  trace:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v5
      - run: ci/install-snug.sh
      - run: make mytool
      - run: ci/snug-ci.sh trace "$SHARD" ./mytool make test "SHARD=$SHARD"
        env:
          SHARD: ${{ matrix.shard }}
      - uses: actions/upload-artifact@v6
        with:
          name: trace-${{ matrix.shard }}
          path: snug-out/

  review:
    needs: trace
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - run: ci/install-snug.sh
      - uses: actions/download-artifact@v7
        with:
          pattern: trace-*
          merge-multiple: true
          path: snug-out/
      - run: ci/snug-ci.sh review mytool.json
      - name: Post the report
        if: always() && hashFiles('snug-out/report.md') != ''
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          # A fork's token cannot comment.
          FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository }}
        run: |
          cat snug-out/report.md >>"$GITHUB_STEP_SUMMARY"
          if [ "$FORK" = false ]; then
            gh pr comment "$NUMBER" --body-file snug-out/report.md
          fi
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: profile
          path: snug-out/profile.json
