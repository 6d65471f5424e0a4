version: "2"
run:
  tests: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, lll, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    lll:
      line-length: 120
      tab-width: 4
    errcheck:
      # Printing to a terminal, and closing what was only read or has been flushed, have no useful failure.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\.(Close|Flush)\(\)$'
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
