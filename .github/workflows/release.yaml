name: Release

# A tag publishes. A run from the Actions page only builds and tries the packages.
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  names:
    runs-on: ubuntu-24.04
    outputs:
      version: ${{ steps.names.outputs.version }}
      image: ${{ steps.names.outputs.image }}
      charts: ${{ steps.names.outputs.charts }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: names
        run: |
          version=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)
          if [[ $GITHUB_EVENT_NAME == push && $GITHUB_REF_NAME != "v$version" ]]; then
            echo "the tag is $GITHUB_REF_NAME, but Cargo.toml has $version" >&2
            exit 1
          fi
          owner=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}
          printf '%s\n' "version=$version" "image=$owner/anteroom" "charts=oci://$owner/charts" >>"$GITHUB_OUTPUT"

  test:
    uses: ./.github/workflows/ci.yaml

  wheel:
    needs: names
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
          - {runner: macos-15-intel, target: x86_64-apple-darwin}
          - {runner: macos-15, target: aarch64-apple-darwin}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --profile dist --strip --out dist
      - run: pip install pre-commit
      - run: .ci/try-wheel dist/*.whl
      - name: Pack the wheel's binary by itself
        env:
          ARCHIVE: anteroom-${{ needs.names.outputs.version }}-${{ matrix.target }}.tar.gz
        run: |
          unzip -j dist/*.whl '*/scripts/anteroom'
          ln -s anteroom kubectl-anteroom
          tar -czf "$ARCHIVE" anteroom kubectl-anteroom LICENSE
      - uses: actions/upload-artifact@v4
        with:
          name: package-wheel-${{ matrix.target }}
          path: dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: package-binary-${{ matrix.target }}
          path: anteroom-*.tar.gz

  # Each architecture on its own kind of runner: under emulation the build would take hours.
  image:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, arch: amd64}
          - {runner: ubuntu-24.04-arm, arch: arm64}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: |
          docker build --tag "anteroom:$ARCH" --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          docker run --rm --interactive "anteroom:$ARCH" check - <manifests/examples/good/raycluster.yaml
          docker save --output "$ARCH.tar" "anteroom:$ARCH"
      - uses: actions/upload-artifact@v4
        with:
          name: image-${{ matrix.arch }}
          path: ${{ matrix.arch }}.tar

  chart:
    needs: names
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: azure/setup-helm@v4
      - run: manifests/package "$IMAGE" dist
        env:
          IMAGE: ${{ needs.names.outputs.image }}
      - uses: actions/upload-artifact@v4
        with:
          name: package-chart
          path: dist/*.tgz

  # The only job that may write here, and it runs none of the repository's code.
  publish:
    if: github.event_name == 'push'
    needs: [names, test, wheel, image, chart]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ needs.names.outputs.version }}
      IMAGE: ${{ needs.names.outputs.image }}
      CHARTS: ${{ needs.names.outputs.charts }}
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v5
        with: {pattern: image-*, merge-multiple: true, path: images}
      - uses: actions/download-artifact@v5
        with: {pattern: package-*, merge-multiple: true, path: dist}
      - uses: azure/setup-helm@v4
      - name: Push the image
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for arch in amd64 arm64; do
            docker load --input "images/$arch.tar"
            docker tag "anteroom:$arch" "$IMAGE:$VERSION-$arch"
            docker push "$IMAGE:$VERSION-$arch"
          done
          docker buildx imagetools create --tag "$IMAGE:$VERSION" "$IMAGE:$VERSION"-{amd64,arm64}
      - name: Push the chart
        run: |
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm push "dist/anteroom-$VERSION.tgz" "$CHARTS"
      - name: Make the release
        working-directory: dist
        run: |
          sha256sum -- *.whl *.tar.gz *.tgz >SHA256SUMS
          gh release create "v$VERSION" --verify-tag --generate-notes -- *

  pypi:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: publish
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with: {pattern: package-wheel-*, merge-multiple: true, path: dist}
      - uses: pypa/gh-action-pypi-publish@release/v1
