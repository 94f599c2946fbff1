# For staff: grades every student's repository against the hidden tests. See docs/instructors.md.
name: grade-class

on:
  workflow_dispatch:
    inputs:
      lab:
        description: The lab, such as 05-tiled
        required: true
      deadline:
        description: Take the last commit before this, such as 2027-02-03T23:59-08:00
        required: false

permissions:
  contents: read

concurrency: grade-class-${{ inputs.lab }}

jobs:
  grade:
    runs-on: ubuntu-24.04
    env:
      LAB: ${{ inputs.lab }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Check that the secrets are here, and stay secret
        env:
          PRIVATE: ${{ github.event.repository.private }}
        run: |
          fail() { echo "::error::$1" && exit 1; }
          [ "$PRIVATE" = true ] || fail "Anyone could read the marks: make this repository private."
          [ -s solutions/seed ] || fail "Commit solutions/seed, or each run would test other cases."
          [ -s class/repositories.txt ] || fail "List the class in class/repositories.txt."

      - uses: ./.github/actions/set-up-gpulab

      # Only this step has the token, and it runs nothing of the students'.
      - name: Fetch the students' work
        env:
          GH_TOKEN: ${{ secrets.STUDENT_REPOSITORIES_TOKEN }}
          DEADLINE: ${{ inputs.deadline }}
        run: |
          # git has its own way to read a date, and never refuses one, so it is given seconds.
          deadline=$(date --utc --date="${DEADLINE:-tomorrow}" +%s)
          echo "Taking the last commit up to $(date --utc --date="@$deadline")."
          echo 'Username,Name' >"$RUNNER_TEMP/class.csv"
          while read -r student repository; do
            echo "$student,$student" >>"$RUNNER_TEMP/class.csv"
            folder=$RUNNER_TEMP/submissions/$student
            if ! gh repo clone "$repository" "$folder" -- --quiet --no-checkout </dev/null; then
              echo "::warning::Could not fetch $repository, so $student is listed as missing."
              continue
            fi
            commit=$(git -C "$folder" rev-list -1 --first-parent --before="@$deadline +0000" HEAD) &&
              git -C "$folder" checkout --quiet "$commit" -- labs || commit="nothing to grade"
            echo "$student: $commit"
          done < <(tr -d '\r' <class/repositories.txt | grep -v -e '^#' -e '^\s*$')

      - uses: actions/cache/restore@v4
        with:
          key: marks-${{ inputs.lab }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: marks-${{ inputs.lab }}-
          path: marks/store

      - name: Grade
        run: |
          options=(--gradebook "$RUNNER_TEMP/class.csv")
          [ ! -e class/gradebook.csv ] || options=(--gradebook class/gradebook.csv)
          [ ! -e "class/$LAB.toml" ] || options+=(--adjustments "class/$LAB.toml")
          # The output quotes students' text, which must not be taken for workflow commands.
          token=$(openssl rand -hex 16)
          echo "::stop-commands::$token"
          trap 'echo "::$token::"' EXIT
          ./gpulab grade-class "$LAB" "$RUNNER_TEMP/submissions" --out marks "${options[@]}"

      - uses: actions/cache/save@v4
        if: always()
        with:
          key: marks-${{ inputs.lab }}-${{ github.run_id }}-${{ github.run_attempt }}
          path: marks/store

      # An artifact may hold no name with a colon in it, and loses the files' modes.
      - name: Pack the marks
        if: ${{ !cancelled() && github.event.repository.private }}
        run: '[ ! -d marks ] || tar --create --file marks.tar marks'

      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() && github.event.repository.private }}
        with:
          name: marks
          path: marks.tar
