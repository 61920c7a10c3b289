# Untried: this has never been run. .ci/windows builds and tests the Windows wheel from Linux.
name: wheels
on: workflow_dispatch

jobs:
  wheels:
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install cibuildwheel
      - run: python -m cibuildwheel light --output-dir wheels
        env:
          CIBW_BUILD: cp311-* # the engine is loaded through ctypes, so one wheel serves every Python
          CIBW_SKIP: "*-musllinux_* *-win32 *_i686"
          CIBW_ARCHS_MACOS: x86_64 arm64
          MACOSX_DEPLOYMENT_TARGET: "11.0"
          CIBW_TEST_REQUIRES: pytest
          CIBW_TEST_COMMAND: pytest --noconftest {project}/light/test_light.py
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: wheels
