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
            - github.com/usher-rooms/usher/internal/wire/extrafields
            - github.com/usher-rooms/usher/internal/wire/limits
            - github.com/usher-rooms/usher/registry/api
            - github.com/usher-rooms/usher/registry/client
        # Imports run one way. Each rule from here on is a layer, and names all who may import it.
        cli:
          files: ["$all", "!$test", "!**/cmd/usher/*.go"]
          deny:
            - { pkg: github.com/usher-rooms/usher/internal/cli$, desc: only main runs the command line }
        server:
          files: ["$all", "!$test", "!**/internal/cli/*.go", "!**/internal/cli/demo/*.go"]
          deny:
            - { pkg: github.com/usher-rooms/usher/internal/server$, desc: wiring is above all that it wires }
            - { pkg: github.com/usher-rooms/usher/internal/cli/demo$, desc: wiring is above all that it wires }
        apis:
          files: ["$all", "!$test", "!**/internal/cli/*.go", "!**/internal/server/*.go"]
          deny:
            - { pkg: github.com/usher-rooms/usher/internal/server/httpapi, desc: an API is served and never called }
            - { pkg: github.com/usher-rooms/usher/internal/server/hathora, desc: an API is served and never called }
        services:
          files: ["$all", "!$test", "!**/internal/cli/*.go", "!**/internal/server/*.go", "!**/internal/server/httpapi/*.go", "!**/internal/server/hathora/*.go"]
          deny:
            - { pkg: github.com/usher-rooms/usher/internal/server/backup, desc: it stands on the operations }
            - { pkg: github.com/usher-rooms/usher/internal/server/metrics, desc: it stands on the operations }
            - { pkg: github.com/usher-rooms/usher/internal/rooms/roomview, desc: it stands on the operations }
            - { pkg: github.com/usher-rooms/usher/internal/server/webhook$, desc: it stands on the operations }
        operations:
          files: ["$all", "!$test", "!**/internal/cli/*.go", "!**/internal/server/*.go", "!**/internal/server/httpapi/*.go", "!**/internal/server/hathora/*.go", "!**/internal/server/backup/*.go", "!**/internal/rooms/roomview/*.go", "!**/internal/server/webhook/*.go", "!**/internal/server/signin/*.go", "!**/registry/*.go"]
          deny:
            - { pkg: github.com/usher-rooms/usher/internal/rooms$, desc: only the layers above call operations }
            - { pkg: github.com/usher-rooms/usher/internal/hosting$, desc: only the layers above call operations }
            - { pkg: github.com/usher-rooms/usher/internal/server/auth, desc: only the layers above call operations }
        store:
          files: ["$all", "!$test", "!**/internal/cli/*.go", "!**/internal/server/*.go", "!**/internal/server/httpapi/*.go", "!**/internal/server/hathora/*.go", "!**/internal/server/backup/*.go", "!**/internal/server/metrics/*.go", "!**/internal/server/webhook/*.go", "!**/registry/*.go", "!**/internal/rooms/*.go", "!**/internal/rooms/roomview/*.go", "!**/internal/hosting/*.go", "!**/internal/server/auth/*.go", "!**/internal/hosting/pool/*.go", "!**/internal/rooms/reaper/*.go", "!**/internal/rooms/roomscan/*.go"]
          deny:
            - { pkg: github.com/usher-rooms/usher/internal/store$, desc: clients and helpers do not touch the store }
            - { pkg: github.com/usher-rooms/usher/internal/hosting/pool, desc: clients and helpers do not touch the store }
            - { pkg: github.com/usher-rooms/usher/internal/rooms/reaper, desc: clients and helpers do not touch the store }
            - { pkg: github.com/usher-rooms/usher/internal/rooms/roomscan, desc: clients and helpers do not touch the store }
        scripts:
          files: ["$all", "!$test", "!**/internal/store/*.go", "!**/internal/store/scripts/*.go"]
          deny:
            - { pkg: github.com/usher-rooms/usher/lua, desc: only the store runs scripts }
            - { pkg: github.com/usher-rooms/usher/internal/store/scripts, desc: only the store runs scripts }
            - { pkg: github.com/usher-rooms/usher/internal/store/journal, desc: only the store runs scripts }
        rigs:
          files: ["$all", "!$test", "!**/internal/testing/**", "!**/e2e/**", "!**/bench/*.go"]
          deny:
            - { pkg: github.com/usher-rooms/usher/internal/testing, desc: the product holds no test rig }
        redis:
          files: ["$all", "!$test", "!**/internal/store/*.go", "!**/internal/testing/redisproc/*.go", "!**/bench/*.go"]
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
