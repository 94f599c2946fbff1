name: gpulab exec
description: Builds and tests CUDA code on a runner with no GPU, and names each fault at its line.

inputs:
  run:
    description: The commands, for bash, such as `make test`
    required: true
  working-directory:
    description: Where they start
    default: .
  options:
    description: Options for `gpulab exec`, such as `--junit report.xml`, with spaces between words
    default: ""
  cuda:
    description: The version of CUDA, such as `12.9`, if not gpulab's own choice
    default: ""

# Inputs reach a script only through its environment, so that no text in them is run by mistake.
runs:
  using: composite
  steps:
    - id: key
      shell: bash
      env:
        SOURCE: ${{ github.action_path }}
        GPULAB_CUDA: ${{ inputs.cuda }}
      run: |
        cd "$SOURCE"
        sum=$({ echo "$GPULAB_CUDA"; find gpulab meson* environment*.yml course.toml chips common grader \
          -type f -print0 | sort -z | xargs -0 sha256sum; } | sha256sum)
        echo "key=gpulab-exec-$RUNNER_ARCH-${sum%% *}" >>"$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.key.outputs.key }}
        path: ~/.gpulab-action

    # Also for the headers of NVIDIA's libraries, which are fetched when they are first needed.
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none

    # In a copy, whose files keep their times in the cache, so that the build stays up to date.
    - name: Build gpulab
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        SOURCE: ${{ github.action_path }}
        GPULAB_CUDA: ${{ inputs.cuda }}
      run: |
        mkdir -p ~/.gpulab-action/source
        tar -c -C "$SOURCE" --exclude=./.git --exclude=./.gpulab --exclude=./build . |
          tar -x -C ~/.gpulab-action/source
        GPULAB_HOME=~/.gpulab-action GPULAB_ROUTES=conda bash ~/.gpulab-action/source/gpulab --version

    # Saved here and not when the job ends, since a job whose tests fail saves nothing.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.key.outputs.key }}
        path: ~/.gpulab-action

    - name: Run on the simulator
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GPULAB_RUN: ${{ inputs.run }}
        GPULAB_OPTIONS: ${{ inputs.options }}
      run: |
        read -rd '' -a options <<<"$GPULAB_OPTIONS" || true
        bash ~/.gpulab-action/source/gpulab exec --github "${options[@]}" -- \
          bash -eo pipefail -c "${GPULAB_RUN:?the input named run is empty}"
