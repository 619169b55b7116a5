# Builds the program and a wheel for each platform, as artifacts of the run. It publishes nothing.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable && rustup target add "$TARGET"
      - run: pipx run maturin build --release --target "$TARGET" --out dist
      - name: Pack the program with its completions and man page
        run: |
          mkdir hookctl
          cp README.md LICENSE-* hookctl/
          find "target/$TARGET/release" -maxdepth 1 \( -name hookctl -o -name hookctl.exe \) -exec cp {} hookctl/ \;
          hookctl/hookctl man > hookctl/hookctl.1
          for shell in bash zsh fish powershell; do
            hookctl/hookctl completions "$shell" > "hookctl/hookctl.$shell"
          done
          tar -czf "dist/hookctl-$TARGET.tar.gz" hookctl
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: dist
