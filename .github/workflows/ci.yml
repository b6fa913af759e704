name: CI
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # The tests make network namespaces, FUSE mounts and users.
    container:
      image: debian:12
      options: --privileged --init
    steps:
      - run: apt-get update -q && apt-get install -q -y git curl ca-certificates bzip2
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
