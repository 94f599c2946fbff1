# Runs the public tests on each lab that you have edited. Your mark does not come from here.
name: check

on: [push, workflow_dispatch]

permissions:
  contents: read

concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: ./.github/actions/set-up-gpulab

      - name: Check the edited labs
        run: |
          status=0
          for file in labs/*/*.cu; do
            # .handout has each file's hash as it was handed out.
            hash=$({ printf '%s:' "$(wc -c <"$file")" && cat "$file"; } | b2sum --length=128)
            grep --quiet "^${hash%% *} " .handout || dirname "$file"
          done | uniq >"$RUNNER_TEMP/edited"
          while read -r lab; do
            ./gpulab check "$lab" --github --junit "reports/${lab#labs/}.xml" \
              --html "reports/${lab#labs/}.html" || status=$?
          done <"$RUNNER_TEMP/edited"
          exit "$status"

      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: reports
          if-no-files-found: ignore
