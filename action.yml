name: gfxforge
description: Checks, with no GPU, that a ROCm or CUDA install is whole

inputs:
  paths:
    description: What to check, with one path or pattern on each line
    required: true
  command:
    description: verify, for one install; or audit, for each member of a collection
    default: verify
  target:
    description: The GPUs that it must serve, such as gfx90a,gfx1030
    default: ""
  assume:
    description: Libraries that the user's machine is to supply, such as rocm
    default: ""
  require:
    description: For verify, symbols that must be exported, such as gemm@6.4
    default: ""
  waivers:
    description: A file of accepted findings
    default: ""
  arguments:
    description: More options, with quotes as in a shell; nothing is expanded
    default: ""
  reports:
    description: The folder for the reports
    default: gfxforge-report
  program:
    description: A gfxforge to run, in place of one built from this revision
    default: ""

runs:
  using: composite
  steps:
    # hashFiles sees only the workspace, and the action's source lies outside it.
    - id: source
      if: inputs.program == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$({ ldd --version; find Cargo.* crates/gfxforge* -type f -exec sha256sum {} + | sort; } | sha256sum)
        echo "digest=${digest%% *}" >> "$GITHUB_OUTPUT"
    - id: restore
      if: inputs.program == ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/gfxforge-${{ steps.source.outputs.digest }}
        key: gfxforge-check-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - shell: bash
      env:
        GFXFORGE_CHECK_PATHS: ${{ inputs.paths }}
        GFXFORGE_CHECK_COMMAND: ${{ inputs.command }}
        GFXFORGE_CHECK_TARGET: ${{ inputs.target }}
        GFXFORGE_CHECK_ASSUME: ${{ inputs.assume }}
        GFXFORGE_CHECK_REQUIRE: ${{ inputs.require }}
        GFXFORGE_CHECK_WAIVERS: ${{ inputs.waivers }}
        GFXFORGE_CHECK_ARGUMENTS: ${{ inputs.arguments }}
        GFXFORGE_CHECK_REPORTS: ${{ inputs.reports }}
        GFXFORGE_CHECK_PROGRAM: ${{ inputs.program }}
        GFXFORGE_CHECK_DIGEST: ${{ steps.source.outputs.digest }}
      run: |
        export GFXFORGE_CHECK_HOME=$RUNNER_TEMP/gfxforge-$GFXFORGE_CHECK_DIGEST
        bash "$GITHUB_ACTION_PATH/.ci/check.sh"
    # A failed check keeps its gfxforge too.
    - if: ${{ !cancelled() && inputs.program == '' && steps.restore.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/gfxforge-${{ steps.source.outputs.digest }}
        key: gfxforge-check-${{ runner.arch }}-${{ steps.source.outputs.digest }}
