version: "2"
run:
  build-tags: [package]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      rules:
        adapters-are-read-only:
          # The registry opens no store. It reads this process's variables, and makes the guard against writes.
          files: ["**/adapters/**", "!**/adapters/registry/**", "!$test"]
          deny:
            - pkg: os
              desc: adapters reach files through internal/readonly
            - pkg: io/ioutil
              desc: adapters reach files through internal/readonly
            - pkg: syscall
              desc: adapters reach files through internal/readonly
            - pkg: modernc.org/sqlite
              desc: adapters open databases through internal/readonly
            - pkg: agentsync/internal/safewrite
              desc: adapters never write
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
