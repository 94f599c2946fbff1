name: Set up gpulab
description: Builds gpulab with a toolchain from conda-forge, and caches both.

runs:
  using: composite
  steps:
    - id: cache
      uses: actions/cache/restore@v4
      with:
        key: gpulab-${{ runner.arch }}-${{ hashFiles('environment*.yml', 'course.toml', 'meson*', 'common/**', 'grader/**') }}
        path: |
          ~/.local/share/gpulab
          build

    - if: steps.cache.outputs.cache-hit != 'true'
      uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none

    - shell: bash
      run: |
        # A fresh checkout would look newer than the cached build.
        git ls-files -z | xargs -0 touch --no-dereference --date=2000-01-01
        GPULAB_ROUTES=conda bash gpulab --version
        chmod +x gpulab

    # Saved here and not when the job ends, since a job whose tests fail saves nothing.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.cache.outputs.cache-primary-key }}
        path: |
          ~/.local/share/gpulab
          build
