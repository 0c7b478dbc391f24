version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        wire-types:
          files: ["**/registry/api/*.go"]
          list-mode: strict
          allow: [$gostd]
        clients:
          files: ["**/registry/client/*.go", "**/registry/gameserver/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/usher-rooms/usher/internal/limits
            - github.com/usher-rooms/usher/registry/api
            - github.com/usher-rooms/usher/registry/client
        agent:
          files: ["**/internal/agent/**", "**/internal/agentapi/*.go", "!$test"]
          deny:
            - pkg: github.com/usher-rooms/usher/internal/store
              desc: the agent is a client
            - pkg: github.com/usher-rooms/usher/internal/hosting
              desc: the agent is a client
            - pkg: github.com/usher-rooms/usher/registry$
              desc: the agent is a client
        loadtest:
          files: ["**/loadtest/**", "!$test"]
          deny:
            - pkg: github.com/usher-rooms/usher/internal/store
              desc: the load tool is a client
            - pkg: github.com/usher-rooms/usher/internal/hosting
              desc: the load tool is a client
            - pkg: github.com/usher-rooms/usher/internal/server
              desc: the load tool is a client
            - pkg: github.com/usher-rooms/usher/registry$
              desc: the load tool is a client
        redis:
          files: ["$all", "!$test", "!**/internal/store/*.go", "!**/internal/redisproc/*.go", "!**/bench/*.go"]
          deny:
            - pkg: github.com/redis/go-redis
              desc: only the store talks to Redis
  exclusions:
    presets: [std-error-handling]
    rules:
      # A test shows a failed set-up by what it asserts afterwards.
      - path: _test\.go
        linters: [errcheck]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/usher-rooms/usher]
