name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        postgresql: [14, 15, 16, 17, 18]
        go: ["1.26", "1.27"]
    env:
      PGTEXT_PG_BINDIR: /usr/lib/postgresql/${{ matrix.postgresql }}/bin
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: ${{ matrix.go }}
      # The tests start and restart servers of their own, so they need the programs and not a service.
      - name: Install PostgreSQL and PgBouncer
        run: |
          sudo apt-get update
          sudo apt-get install -y postgresql-common
          sudo /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y
          sudo apt-get install -y postgresql-${{ matrix.postgresql }} pgbouncer
      - run: go test ./...
      - run: go test -race -tags pgbouncer ./...
      - run: go test ./...
        working-directory: compat

  portable:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the API is compared with the released commit's
      - uses: actions/setup-go@v5
        with:
          go-version: "1.27"
      - run: GOARCH=386 go test ./...
      - run: GOARCH=arm64 go vet ./...
      - run: go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0 run ./...
      - run: go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5
      - run: bash .ci/api-check apidiff 0ae222f

  vulnerabilities:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.27"
          check-latest: true # an older patch release would be reported itself
      - run: go run golang.org/x/vuln/cmd/govulncheck@v1.11.0 ./...
