version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point down the list in docs/architecture.md, never up.
    depguard:
      rules:
        nomad-api:
          files: ["$all", "!${base-path}/nomad/*.go", "!${base-path}/nomad/**/*.go", "!${base-path}/e2e/*.go", "!$test"]
          deny:
            - { pkg: github.com/hashicorp/nomad, desc: only the nomad folder talks to Nomad }
        sql:
          files: ["$all", "!${base-path}/model/*.go", "!${base-path}/migrations/*.go"]
          deny:
            - { pkg: gorm.io, desc: only model writes queries }
        server:
          files: ["${base-path}/server/*.go", "${base-path}/server/**/*.go"]
          deny:
            - &cmd { pkg: github.com/yurt-spaces/yurt/cmd, desc: imports point down }
        web:
          files: ["${base-path}/web/*.go", "${base-path}/web/**/*.go", "!$test"]
          deny:
            - *cmd
            - &server { pkg: github.com/yurt-spaces/yurt/server, desc: imports point down }
            - { pkg: github.com/yurt-spaces/yurt/nomad, desc: the dashboard calls control }
        control:
          files: ["${base-path}/control/*.go", "${base-path}/control/**/*.go", "!$test"]
          deny:
            - *cmd
            - *server
            - &web { pkg: github.com/yurt-spaces/yurt/web, desc: imports point down }
            - { pkg: net/http, desc: control stays out of HTTP }
        nomad:
          files: ["${base-path}/nomad/*.go", "${base-path}/nomad/**/*.go"]
          deny:
            - *cmd
            - *server
            - *web
            - &control { pkg: github.com/yurt-spaces/yurt/control, desc: imports point down }
            - &model { pkg: github.com/yurt-spaces/yurt/model, desc: this package stays out of the database }
        templates:
          files: ["${base-path}/templates/*.go", "${base-path}/templates/**/*.go", "!$test"]
          deny:
            - *cmd
            - *server
            - *web
            - *control
            - *model
            - &nomad { pkg: github.com/yurt-spaces/yurt/nomad, desc: imports point down }
        model:
          files: ["${base-path}/model/*.go", "${base-path}/migrations/*.go"]
          deny:
            - *cmd
            - *server
            - *web
            - *control
            - *nomad
            - &templates { pkg: github.com/yurt-spaces/yurt/templates, desc: imports point down }
        client:
          files: ["${base-path}/client/*.go", "${base-path}/client/**/*.go"]
          deny: [*cmd, *server, *web, *control, *nomad, *templates, *model]
        agent:
          files: ["${base-path}/agent/*.go", "${base-path}/agent/**/*.go", "${base-path}/cmd/yurt-agent/*.go"]
          deny:
            - *server
            - *web
            - *control
            - *nomad
            - *templates
            - *model
            - { pkg: github.com/yurt-spaces/yurt/client, desc: imports point down }

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
