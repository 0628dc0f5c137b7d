# Written by `gfxforge ci github`. Change the matrix file, and run that again.
name: gfxforge
"on": [push, pull_request, workflow_dispatch]
permissions:
  contents: read
env:
  "GFXFORGE_VERSION": "0.1.0"
jobs:
  get-gfxforge:
    runs-on: ubuntu-latest
    container: "rust:1.95-bookworm"
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - name: Prepare
        run: "mkdir -p gfxforge-ci/prefixes gfxforge-ci/reports && echo 'Signature: 8a477f597d28d172789f06886806bc55' > gfxforge-ci/CACHEDIR.TAG"
      - name: Install gfxforge
        run: "cargo install --locked --debug --path crates/gfxforge"
      - name: Keep gfxforge
        run: "install -D \"$(command -v gfxforge)\" gfxforge-ci/bin/gfxforge"
      - uses: actions/upload-artifact@v6
        with:
          name: gfxforge
          path: gfxforge-ci/bin
          overwrite: true
  shared-forge-runtime:
    needs: [get-gfxforge]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: "rust:1.95-bookworm"
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - name: Prepare
        run: "mkdir -p gfxforge-ci/prefixes gfxforge-ci/reports && echo 'Signature: 8a477f597d28d172789f06886806bc55' > gfxforge-ci/CACHEDIR.TAG"
      - uses: actions/download-artifact@v7
        with:
          name: gfxforge
          path: gfxforge-ci/bin
      - name: Take gfxforge
        run: "chmod +x gfxforge-ci/bin/gfxforge && echo \"$PWD/gfxforge-ci/bin\" >> \"$GITHUB_PATH\""
      - uses: actions/cache/restore@v5
        with:
          path: "gfxforge-ci/prefixes\ngfxforge-ci/store/cc"
          key: gfxforge-shared-forge-runtime.${{ github.run_id }}.${{ github.run_attempt }}
          restore-keys: gfxforge-shared-forge-runtime.
      - name: Build
        run: "gfxforge matrix --install-deps --store gfxforge-ci/store --cache gfxforge-ci/prefixes --cell=tensile-gfx906 --package=forge-runtime"
      - name: Pack the prefixes
        run: "rm -rf gfxforge-ci/prefixes; gfxforge cache push --store gfxforge-ci/store --cache gfxforge-ci/prefixes || true"
        if: ${{ !cancelled() }}
      - uses: actions/cache/save@v5
        with:
          path: "gfxforge-ci/prefixes\ngfxforge-ci/store/cc"
          key: gfxforge-shared-forge-runtime.${{ github.run_id }}.${{ github.run_attempt }}
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v6
        with:
          name: prefixes-shared-forge-runtime
          path: gfxforge-ci/prefixes
          overwrite: true
        if: ${{ !cancelled() }}
  shared-forgeblas-generator:
    needs: [get-gfxforge]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: "rust:1.95-bookworm"
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - name: Prepare
        run: "mkdir -p gfxforge-ci/prefixes gfxforge-ci/reports && echo 'Signature: 8a477f597d28d172789f06886806bc55' > gfxforge-ci/CACHEDIR.TAG"
      - uses: actions/download-artifact@v7
        with:
          name: gfxforge
          path: gfxforge-ci/bin
      - name: Take gfxforge
        run: "chmod +x gfxforge-ci/bin/gfxforge && echo \"$PWD/gfxforge-ci/bin\" >> \"$GITHUB_PATH\""
      - uses: actions/cache/restore@v5
        with:
          path: "gfxforge-ci/prefixes\ngfxforge-ci/store/cc"
          key: gfxforge-shared-forgeblas-generator.${{ github.run_id }}.${{ github.run_attempt }}
          restore-keys: gfxforge-shared-forgeblas-generator.
      - name: Build
        run: "gfxforge matrix --install-deps --store gfxforge-ci/store --cache gfxforge-ci/prefixes --cell=tensile-gfx906 --package=forgeblas-generator"
      - name: Pack the prefixes
        run: "rm -rf gfxforge-ci/prefixes; gfxforge cache push --store gfxforge-ci/store --cache gfxforge-ci/prefixes || true"
        if: ${{ !cancelled() }}
      - uses: actions/cache/save@v5
        with:
          path: "gfxforge-ci/prefixes\ngfxforge-ci/store/cc"
          key: gfxforge-shared-forgeblas-generator.${{ github.run_id }}.${{ github.run_attempt }}
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v6
        with:
          name: prefixes-shared-forgeblas-generator
          path: gfxforge-ci/prefixes
          overwrite: true
        if: ${{ !cancelled() }}
  matrix-1:
    name: ${{ matrix.job }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { job: cell-no-tensile-gfx906, cells: "--cell=no-tensile-gfx906" }
          - { job: cell-no-tensile-gfx908, cells: "--cell=no-tensile-gfx908" }
          - { job: cell-no-tensile-gfx90a, cells: "--cell=no-tensile-gfx90a" }
          - { job: cell-no-tensile-gfx942, cells: "--cell=no-tensile-gfx942" }
          - { job: cell-no-tensile-gfx1030, cells: "--cell=no-tensile-gfx1030" }
          - { job: cell-no-tensile-gfx1100, cells: "--cell=no-tensile-gfx1100" }
          - { job: cell-no-tensile-cpu, cells: "--cell=no-tensile-cpu" }
          - { job: cell-no-fallback-no-tensile-gfx90a, cells: "--cell=no-fallback-no-tensile-gfx90a" }
    needs: [get-gfxforge, shared-forge-runtime]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: "rust:1.95-bookworm"
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - name: Prepare
        run: "mkdir -p gfxforge-ci/prefixes gfxforge-ci/reports && echo 'Signature: 8a477f597d28d172789f06886806bc55' > gfxforge-ci/CACHEDIR.TAG"
      - uses: actions/download-artifact@v7
        with:
          name: gfxforge
          path: gfxforge-ci/bin
      - name: Take gfxforge
        run: "chmod +x gfxforge-ci/bin/gfxforge && echo \"$PWD/gfxforge-ci/bin\" >> \"$GITHUB_PATH\""
      - uses: actions/cache/restore@v5
        with:
          path: "gfxforge-ci/prefixes\ngfxforge-ci/store/cc"
          key: gfxforge-${{ matrix.job }}.${{ github.run_id }}.${{ github.run_attempt }}
          restore-keys: gfxforge-${{ matrix.job }}.
      - uses: actions/download-artifact@v7
        with:
          pattern: "prefixes-shared-forge-runtime"
          path: gfxforge-ci/prefixes
          merge-multiple: true
      - name: Build and verify
        run: "gfxforge matrix --install-deps --store gfxforge-ci/store --cache gfxforge-ci/prefixes ${{ matrix.cells }} --report json=gfxforge-ci/reports/${{ matrix.job }}.json --report junit=gfxforge-ci/reports/${{ matrix.job }}.xml --report markdown=gfxforge-ci/reports/${{ matrix.job }}.md"
      - name: Summarize
        run: "cat gfxforge-ci/reports/${{ matrix.job }}.md >> \"$GITHUB_STEP_SUMMARY\""
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v6
        with:
          name: report-${{ matrix.job }}
          path: gfxforge-ci/reports
          overwrite: true
        if: ${{ !cancelled() }}
      - name: Pack the prefixes
        run: "rm -rf gfxforge-ci/prefixes; gfxforge cache push --store gfxforge-ci/store --cache gfxforge-ci/prefixes || true"
        if: ${{ !cancelled() }}
      - uses: actions/cache/save@v5
        with:
          path: "gfxforge-ci/prefixes\ngfxforge-ci/store/cc"
          key: gfxforge-${{ matrix.job }}.${{ github.run_id }}.${{ github.run_attempt }}
        if: ${{ !cancelled() }}
  matrix-2:
    name: ${{ matrix.job }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { job: cell-tensile-gfx906, cells: "--cell=tensile-gfx906" }
          - { job: cell-tensile-gfx908, cells: "--cell=tensile-gfx908" }
          - { job: cell-tensile-gfx90a, cells: "--cell=tensile-gfx90a" }
          - { job: cell-tensile-gfx942, cells: "--cell=tensile-gfx942" }
          - { job: cell-tensile-gfx1030, cells: "--cell=tensile-gfx1030" }
          - { job: cell-tensile-gfx1100, cells: "--cell=tensile-gfx1100" }
          - { job: cell-tensile-cpu, cells: "--cell=tensile-cpu" }
    needs: [get-gfxforge, shared-forge-runtime, shared-forgeblas-generator]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: "rust:1.95-bookworm"
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - name: Prepare
        run: "mkdir -p gfxforge-ci/prefixes gfxforge-ci/reports && echo 'Signature: 8a477f597d28d172789f06886806bc55' > gfxforge-ci/CACHEDIR.TAG"
      - uses: actions/download-artifact@v7
        with:
          name: gfxforge
          path: gfxforge-ci/bin
      - name: Take gfxforge
        run: "chmod +x gfxforge-ci/bin/gfxforge && echo \"$PWD/gfxforge-ci/bin\" >> \"$GITHUB_PATH\""
      - uses: actions/cache/restore@v5
        with:
          path: "gfxforge-ci/prefixes\ngfxforge-ci/store/cc"
          key: gfxforge-${{ matrix.job }}.${{ github.run_id }}.${{ github.run_attempt }}
          restore-keys: gfxforge-${{ matrix.job }}.
      - uses: actions/download-artifact@v7
        with:
          pattern: "prefixes-{shared-forge-runtime,shared-forgeblas-generator}"
          path: gfxforge-ci/prefixes
          merge-multiple: true
      - name: Build and verify
        run: "gfxforge matrix --install-deps --store gfxforge-ci/store --cache gfxforge-ci/prefixes ${{ matrix.cells }} --report json=gfxforge-ci/reports/${{ matrix.job }}.json --report junit=gfxforge-ci/reports/${{ matrix.job }}.xml --report markdown=gfxforge-ci/reports/${{ matrix.job }}.md"
      - name: Summarize
        run: "cat gfxforge-ci/reports/${{ matrix.job }}.md >> \"$GITHUB_STEP_SUMMARY\""
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v6
        with:
          name: report-${{ matrix.job }}
          path: gfxforge-ci/reports
          overwrite: true
        if: ${{ !cancelled() }}
      - name: Pack the prefixes
        run: "rm -rf gfxforge-ci/prefixes; gfxforge cache push --store gfxforge-ci/store --cache gfxforge-ci/prefixes || true"
        if: ${{ !cancelled() }}
      - uses: actions/cache/save@v5
        with:
          path: "gfxforge-ci/prefixes\ngfxforge-ci/store/cc"
          key: gfxforge-${{ matrix.job }}.${{ github.run_id }}.${{ github.run_attempt }}
        if: ${{ !cancelled() }}
  report:
    needs: [get-gfxforge, matrix-1, matrix-2]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: "rust:1.95-bookworm"
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - name: Prepare
        run: "mkdir -p gfxforge-ci/prefixes gfxforge-ci/reports && echo 'Signature: 8a477f597d28d172789f06886806bc55' > gfxforge-ci/CACHEDIR.TAG"
      - uses: actions/download-artifact@v7
        with:
          name: gfxforge
          path: gfxforge-ci/bin
      - name: Take gfxforge
        run: "chmod +x gfxforge-ci/bin/gfxforge && echo \"$PWD/gfxforge-ci/bin\" >> \"$GITHUB_PATH\""
      - uses: actions/download-artifact@v7
        with:
          pattern: "report-*"
          path: gfxforge-ci/reports
          merge-multiple: true
      - name: Merge the reports
        run: "gfxforge ci merge gfxforge-ci/reports --report json=gfxforge-ci/grid/grid.json --report junit=gfxforge-ci/grid/grid.xml --report markdown=gfxforge-ci/grid/grid.md --report html=gfxforge-ci/grid/grid.html"
      - name: Summarize
        run: "cat gfxforge-ci/grid/grid.md >> \"$GITHUB_STEP_SUMMARY\""
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v6
        with:
          name: grid
          path: gfxforge-ci/grid
          overwrite: true
        if: ${{ !cancelled() }}
