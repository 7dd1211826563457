# A pipeline for .gitlab-ci.yml. docs/reference/teams.md says what it expects.
# Set FEWEST_TOKEN twice as a masked variable: to the token for reading, and for the environment `baseline` to the one for pushing.
default:
  image: rust:1
variables:
  BASELINE: https://baselines.example.com/synth
build:
  script:
    - make && cargo install --locked --git "$FEWEST_REPOSITORY" --root build fewest
    - echo "PINNED=$BASELINE@$(build/bin/fewest versions "$BASELINE" -n 1 | cut -f 1)" > pinned.env
  artifacts:
    paths: [build]
    reports:
      dotenv: pinned.env
shard:
  needs: [build]
  parallel: 3
  script:
    - build/bin/fewest run fewest.toml --baseline "$PINNED" --shard auto -o "shard-$CI_NODE_INDEX" || [ $? = 1 ]
  artifacts:
    paths: [shard-*/]
causes:
  needs: [build, shard]
  script:
    - build/bin/fewest merge shard-* -o merged || [ $? = 1 ]
    - build/bin/fewest shrink merged --model fewest.toml --baseline "$PINNED" -o results --report report.html --junit junit.xml
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: junit.xml
accept:
  needs: [build, shard]
  when: manual
  environment: baseline
  script:
    - build/bin/fewest merge shard-* -o accepted || [ $? = 1 ]
    - build/bin/fewest push accepted "$BASELINE" -m "$CI_COMMIT_SHA"
