name: Test and package

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: true

jobs:
  build:
    name: ${{ matrix.task }} on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        task: [test, package]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm

      - name: Allow Chromium's sandbox in a checkout
        if: runner.os == 'Linux' && matrix.task == 'test'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      - run: npm run ${{ matrix.task }}

      - name: Install the package and use it
        if: runner.os == 'Linux' && matrix.task == 'package'
        run: |
          sudo apt-get update
          sudo apt-get install -y ./dist/*.deb xvfb xauth
          xvfb-run --auto-servernum npx playwright test --config tests/installed

      - uses: actions/upload-artifact@v5
        if: matrix.task == 'package'
        with:
          name: skillwright-${{ runner.os }}-${{ runner.arch }}
          path: |
            dist/*.deb
            dist/*.dmg
            dist/*.exe
          if-no-files-found: error
