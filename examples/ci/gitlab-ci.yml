# Include this in .gitlab-ci.yml, and copy snug-ci.sh to ci/.
.snug:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    SNUG_BACKEND: ptrace
    SNUG_SHARDS: 1 2 # one for each of the parallel jobs
  before_script:
    - ci/install-snug.sh
  artifacts:
    when: always
    paths:
      - snug-out/

seccomp-trace:
  extends: .snug
  parallel: 2
  script:
    - make mytool
    - ci/snug-ci.sh trace "$CI_NODE_INDEX" ./mytool make test "SHARD=$CI_NODE_INDEX"

seccomp-review:
  extends: .snug
  needs: [seccomp-trace]
  script:
    - ci/snug-ci.sh review mytool.json
  after_script:
    - |
      if [ -n "$SNUG_COMMENT_TOKEN" ] && [ -s snug-out/report.md ]; then
        curl --fail --silent --show-error --output /dev/null \
          --header "PRIVATE-TOKEN: $SNUG_COMMENT_TOKEN" \
          --data-urlencode body@snug-out/report.md \
          "$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      fi
