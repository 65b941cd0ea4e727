version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - predeclared
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      # Imports point one way, down the table in docs/architecture.md. A name that ends in $ is one package, and any other a prefix.
      rules:
        commands:
          files: ["**/cmd/**", "!**/cmd/utf8fs/internal/mounts/*", "!$test"]
          deny:
            - {pkg: github.com/utf8fs/utf8fs/fusefs$, desc: only internal/mounts mounts}
            - {pkg: github.com/utf8fs/utf8fs/fusefs/view, desc: commands use save and source}
        go-fuse:
          files: ["!**/fusefs/*.go", "!**/fusefs/internal/serveloop/**", "!**/fusefs/mounttest/*", "!$test"]
          deny:
            - {pkg: github.com/hanwen/go-fuse, desc: only fusefs speaks FUSE}
        standalone:
          list-mode: lax
          files: ["**/fusefs/internal/kcache/**", "**/fusefs/caller/**", "**/fusefs/internal/gitstore/**", "!$test"]
          deny:
            - {pkg: github.com/utf8fs/utf8fs/, desc: it stands alone}
        view:
          list-mode: lax
          files: ["**/fusefs/view/*.go", "!$test"]
          allow:
            - github.com/utf8fs/utf8fs/codec
            - github.com/utf8fs/utf8fs/fusefs/caller
            - github.com/utf8fs/utf8fs/fusefs/control
            - github.com/utf8fs/utf8fs/fusefs/internal/gitstore
            - github.com/utf8fs/utf8fs/fusefs/save
            - github.com/utf8fs/utf8fs/fusefs/source
            - github.com/utf8fs/utf8fs/records
          deny:
            - {pkg: github.com/utf8fs/utf8fs/, desc: view knows no kernel}
        save:
          list-mode: lax
          files: ["**/fusefs/save/**", "**/fusefs/control/**", "**/fusefs/internal/prefetch/**", "!$test"]
          allow:
            - github.com/utf8fs/utf8fs/codec
            - github.com/utf8fs/utf8fs/fusefs/source
            - github.com/utf8fs/utf8fs/records
          deny:
            - {pkg: github.com/utf8fs/utf8fs/, desc: it is built on source}
        source:
          list-mode: lax
          files: ["**/fusefs/source/*.go", "!$test"]
          allow:
            - github.com/utf8fs/utf8fs/codec
            - github.com/utf8fs/utf8fs/fusefs/source/archive
            - github.com/utf8fs/utf8fs/records
          deny:
            - {pkg: github.com/utf8fs/utf8fs/, desc: source knows no view}
        archive:
          list-mode: lax
          files: ["**/fusefs/source/archive/**", "!$test"]
          allow:
            - github.com/utf8fs/utf8fs/codec
            - github.com/utf8fs/utf8fs/fusefs/source/archive
          deny:
            - {pkg: github.com/utf8fs/utf8fs/, desc: archives need only codec}
        records:
          list-mode: lax
          files: ["**/records/**", "**/codec/format/**", "!$test"]
          allow:
            - github.com/utf8fs/utf8fs/codec
            - github.com/utf8fs/utf8fs/records/internal
          deny:
            - {pkg: github.com/utf8fs/utf8fs/, desc: it needs only codec}
        codec:
          files: ["**/codec/**", "!**/codec/format/**", "!$test"]
          deny:
            - {pkg: github.com/utf8fs/utf8fs/cmd, desc: codec stands alone}
            - {pkg: github.com/utf8fs/utf8fs/codec/format, desc: formats are built on codec}
            - {pkg: github.com/utf8fs/utf8fs/fusefs, desc: codec stands alone}
            - {pkg: github.com/utf8fs/utf8fs/records, desc: codec stands alone}
    errcheck:
      exclude-functions:
        # Messages to a terminal or a buffer.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # A deferred Close is for readers and error paths. Writers check their own.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(.*\)'

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/utf8fs/utf8fs

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
