version: 2
project_name: agentsync

before:
  hooks:
    - go run -tags package ./cmd/agentsync package-files build
    - node deploy/npm/pack.js build/npm {{ .Version }}

builds:
  - main: ./cmd/agentsync
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ldflags: ["-s -w -X agentsync/internal/self.Version={{ .Version }}"]
    flags: [-trimpath]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post:
        - node deploy/npm/pack.js build/npm {{ .Version }} {{ .Os }} {{ .Arch }} "{{ .Path }}"
        - sh deploy/image.sh build/image {{ .Version }} {{ .Os }} {{ .Arch }} "{{ .Path }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README*.md
      - docs/*
      - src: build/completions/*
        dst: completions
      - src: build/man/*
        dst: man

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: build/npm/*-{{ .Version }}.tgz
    - glob: build/image/*_{{ .Version }}_*.tar

release:
  extra_files:
    - glob: build/npm/*-{{ .Version }}.tgz
    - glob: build/image/*_{{ .Version }}_*.tar

nfpms:
  - formats: [deb]
    description: Conflict alerts, messages and handoffs between coding agents
    maintainer: The agentsync authors
    license: MIT
    section: devel
    dependencies: [git]
    contents:
      - src: build/completions/agentsync.bash
        dst: /usr/share/bash-completion/completions/agentsync
      - src: build/completions/_agentsync
        dst: /usr/share/zsh/vendor-completions/_agentsync
      - src: build/completions/agentsync.fish
        dst: /usr/share/fish/vendor_completions.d/agentsync.fish
      - src: build/man/*
        dst: /usr/share/man/man1/
      - src: LICENSE
        dst: /usr/share/doc/agentsync/copyright
