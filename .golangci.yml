version: "2"

run:
  build-tags: [asroot, pgbouncer, readers]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # What is closed, rolled back or removed by defer has only been read, or has failed already.
      - linters: [errcheck]
        source: 'defer [\w.]+\.(Close|Rollback|RemoveAll)\('

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/pgtext/pgtext]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
