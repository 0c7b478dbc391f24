openapi: 3.0.3
info:
  title: usher
  version: "1"
  license: { name: MIT }
  description: |
    A room registry and host for multiplayer games. api.md has the conventions, limits and roles.
    Clients must expect new fields, enum values, commands and event types.
servers:
  - url: http://127.0.0.1:8470
security:
  - key: []

paths:
  /healthz:
    get:
      operationId: health
      summary: Answers while the front end runs
      security: []
      responses:
        "200": { $ref: "#/components/responses/Ok" }
  /readyz:
    get:
      operationId: ready
      summary: Answers 503 while Redis is away
      security: []
      responses:
        "200": { $ref: "#/components/responses/Ok" }
        "503": { $ref: "#/components/responses/Error" }

  /metrics:
    get:
      operationId: metrics
      summary: Gives the figures of metrics.md, as far as the key reaches (viewer)
      responses:
        "200":
          description: Prometheus's text format.
          content: { text/plain: { schema: { type: string } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }

  /v1/keys:
    post:
      operationId: createKey
      summary: Makes a key, and shows it this once (admin)
      parameters: [{ $ref: "#/components/parameters/idempotencyKey" }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/KeyRequest" } } }
      responses:
        "201":
          description: The key. A repeat under the same Idempotency-Key lacks the secret.
          content: { application/json: { schema: { $ref: "#/components/schemas/Key" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
    get:
      operationId: listKeys
      summary: Lists the keys that are no wider than the caller's (admin)
      responses:
        "200":
          description: The keys, by name.
          content: { application/json: { schema: { $ref: "#/components/schemas/KeyList" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/keys/self:
    get:
      operationId: ownKey
      summary: Describes the caller's own key (any role)
      responses:
        "200":
          description: The key, without its secret.
          content: { application/json: { schema: { $ref: "#/components/schemas/Key" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/keys/{id}:
    parameters: [{ $ref: "#/components/parameters/id" }]
    delete:
      operationId: revokeKey
      summary: Revokes a key on every front end within 5 s (admin)
      responses:
        "204": { description: Revoked. }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }

  /v1/envs:
    get:
      operationId: listEnvs
      summary: Lists the environments, with counts (viewer)
      responses:
        "200":
          description: The environments, by name.
          content: { application/json: { schema: { $ref: "#/components/schemas/EnvList" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/rooms:
    parameters: [{ $ref: "#/components/parameters/env" }]
    get:
      operationId: listRooms
      summary: Searches and sorts an environment's live rooms, or those of a status (viewer)
      description: The list may be 2 s old, and more above 100,000 rooms in a fleet. Ties go by id.
      parameters:
        - { $ref: "#/components/parameters/fleetFilter" }
        - { $ref: "#/components/parameters/region" }
        - { name: instance, in: query, schema: { type: string } }
        - { name: hosting, in: query, schema: { $ref: "#/components/schemas/Hosting" } }
        - { name: status, in: query, schema: { $ref: "#/components/schemas/Status" } }
        - { name: placement, in: query, schema: { $ref: "#/components/schemas/Placement" } }
        - { name: heartbeat, in: query, schema: { $ref: "#/components/schemas/Heartbeat" } }
        - { name: private, in: query, schema: { type: boolean } }
        - { name: studio_state, in: query, schema: { type: string } }
        - { name: version, in: query, schema: { type: integer, minimum: 1 } }
        - { name: empty, in: query, description: Only rooms with no seat taken., schema: { type: boolean } }
        - { name: min_age_ms, in: query, description: The least time since a room was made., schema: { type: integer, minimum: 0 } }
        - { name: min_beat_age_ms, in: query, description: "The least time since its last beat, or its suspension.", schema: { type: integer, minimum: 0 } }
        - { $ref: "#/components/parameters/minFree" }
        - { $ref: "#/components/parameters/attributes" }
        - { name: q, in: query, description: "Part of the name, fleet, instance or region, in any case.", schema: { type: string } }
        - name: sort
          in: query
          description: players is the share of capacity, and heartbeat the time since the last beat.
          schema: { type: string, default: players, enum: [players, name, fleet, region, placement, heartbeat, created, instance] }
        - { name: order, in: query, description: "desc for players, else asc.", schema: { type: string, enum: [asc, desc] } }
        - { $ref: "#/components/parameters/acceptAge" }
        - { $ref: "#/components/parameters/limit" }
        - { $ref: "#/components/parameters/cursor" }
      responses:
        "200":
          description: A page of rooms, without rosters.
          content: { application/json: { schema: { $ref: "#/components/schemas/RoomPage" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/summary:
    parameters: [{ $ref: "#/components/parameters/env" }]
    get:
      operationId: summary
      summary: Counts an environment's live rooms (viewer)
      parameters: [{ $ref: "#/components/parameters/fleetFilter" }, { $ref: "#/components/parameters/acceptAge" }]
      responses:
        "200":
          description: The counts, as old as the list of rooms.
          content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets:
    parameters: [{ $ref: "#/components/parameters/env" }]
    get:
      operationId: listFleets
      summary: Lists an environment's fleets (viewer)
      responses:
        "200":
          description: The fleets, by name.
          content: { application/json: { schema: { $ref: "#/components/schemas/FleetList" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }

  /v1/envs/{env}/fleets/{fleet}:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }]
    get:
      operationId: getFleet
      summary: Reads a fleet's counts and settings (viewer)
      description: not_found before the fleet's first write.
      responses:
        "200": { $ref: "#/components/responses/Fleet" }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
    patch:
      operationId: updateFleet
      summary: Changes the settings that it names (admin)
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/FleetUpdate" } } }
      responses:
        "200": { $ref: "#/components/responses/Fleet" }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteFleet
      summary: Deletes a fleet with its settings and events, and keeps its audit log (admin)
      description: 409 fleet_in_use while it has live or suspended rooms. It stops the processes first, and is 503 if that takes over 8 s.
      responses:
        "204": { description: The fleet does not exist. }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/heartbeat:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }]
    post:
      operationId: beat
      summary: Reports the whole state of an instance's rooms (server)
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Beat" } } }
      responses:
        "200":
          description: Every room that is not in errors was taken.
          content: { application/json: { schema: { $ref: "#/components/schemas/BeatReply" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/instances/{instance}/commands:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/instance" }]
    get:
      operationId: awaitCommands
      summary: Answers as soon as one of an instance's rooms has a new command (server)
      parameters:
        - { name: wait_ms, in: query, description: How long to wait for one., schema: { type: integer, minimum: 0, maximum: 60000 } }
        - { name: after, in: query, description: The cursor of the last answer., schema: { type: string } }
      responses:
        "200":
          description: The commands of the rooms that have a new one. Beats carry them too.
          content: { application/json: { schema: { $ref: "#/components/schemas/CommandList" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/public/{env}/{fleet}/rooms:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }]
    get:
      operationId: listPublicRooms
      summary: Lists fresh, public rooms for a server browser, from any origin
      description: 404 unless the fleet has the setting public_list. 429 when an address asks too often.
      security: []
      parameters:
        - { $ref: "#/components/parameters/region" }
        - { name: placement, in: query, schema: { $ref: "#/components/schemas/Placement" } }
        - { $ref: "#/components/parameters/minFree" }
        - { name: min_players, in: query, schema: { type: integer } }
        - { $ref: "#/components/parameters/attributes" }
        - { name: q, in: query, description: "Part of the name, in any case.", schema: { type: string } }
        - { name: sort, in: query, description: "players, free, name, region or attr.KEY.", schema: { type: string, default: players } }
        - { name: order, in: query, description: "desc for players, else asc.", schema: { type: string, enum: [asc, desc] } }
        - { $ref: "#/components/parameters/limit" }
        - { $ref: "#/components/parameters/cursor" }
      responses:
        "200":
          description: A page of rooms.
          content: { application/json: { schema: { $ref: "#/components/schemas/PublicRoomPage" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
    options:
      operationId: preflightPublicRooms
      summary: Answers a browser's CORS preflight
      security: []
      responses:
        "204": { description: Any origin may ask. }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/free-rooms:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }]
    get:
      operationId: freeRooms
      summary: Lists fresh, open, public rooms as they are now (viewer)
      parameters:
        - { $ref: "#/components/parameters/region" }
        - { $ref: "#/components/parameters/minFree" }
        - { $ref: "#/components/parameters/attributes" }
        - { name: where, in: query, content: { application/json: { schema: { $ref: "#/components/schemas/Where" } } } }
        - { name: version, in: query, schema: { $ref: "#/components/schemas/WantedVersion" } }
        - { $ref: "#/components/parameters/limit" }
      responses:
        "200":
          description: The rooms, nearest to the middle of a range first, and then fewest free seats first.
          content: { application/json: { schema: { $ref: "#/components/schemas/RoomList" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/events:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }]
    get:
      operationId: listEvents
      summary: Reads a fleet's events, oldest first, as a page or as a stream (viewer)
      parameters:
        - { name: after, in: query, description: The id of the last event read., schema: { type: string } }
        - { name: Last-Event-ID, in: header, description: "Where a stream resumes. It wins over `after`.", schema: { type: string } }
        - { $ref: "#/components/parameters/limit" }
        - { $ref: "#/components/parameters/cursor" }
      responses:
        "200":
          description: "A page of events; or, with `Accept: text/event-stream`, a stream of them that stays open."
          content:
            application/json: { schema: { $ref: "#/components/schemas/EventPage" } }
            text/event-stream:
              schema: { type: string, description: "For each event, an `id:` line and a `data:` line with the Event as JSON." }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }

  /v1/envs/{env}/fleets/{fleet}/rooms/{name}:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/name" }]
    get:
      operationId: getRoom
      summary: Reads a room as it is now, with its roster (viewer)
      responses:
        "200": { $ref: "#/components/responses/Room" }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
    patch:
      operationId: updateRoom
      summary: Changes a hosted room's config, privacy, attributes or capacity (matchmaker)
      description: |
        409 not_hosted or room_closed, or 410 room_destroyed.
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/RoomUpdate" } } }
      responses:
        "204":
          description: The room is changed. Its process finds that in the rooms file soon after.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteRoom
      summary: Closes a room (matchmaker, moderator)
      parameters: [{ name: force, in: query, description: Removes it without waiting for its server. Only for admins., schema: { type: boolean } }]
      responses:
        "202":
          description: Its holds are void. It is session_closing until its server says ended or goes silent; one with no server to confirm is gone.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/rooms/{name}/admit:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/name" }]
    post:
      operationId: admit
      summary: Redeems a ticket (server)
      description: 403 with ticket_invalid, ticket_expired, ticket_used, removed_from_room or room_closed.
      parameters: [{ $ref: "#/components/parameters/idempotencyKey" }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/AdmitRequest" } } }
      responses:
        "200":
          description: The player may come in.
          content: { application/json: { schema: { $ref: "#/components/schemas/Admission" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/rooms/{name}/players/{player}:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/name" }, { $ref: "#/components/parameters/player" }]
    delete:
      operationId: removePlayer
      summary: Has a player kicked, and refused while this room lives (moderator)
      responses:
        "204":
          description: Removed.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/rooms/{name}/players/{player}/kick:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/name" }, { $ref: "#/components/parameters/player" }]
    post:
      operationId: kickPlayer
      summary: Has a player disconnected, and bans nobody (moderator)
      parameters: [{ $ref: "#/components/parameters/idempotencyKey" }]
      responses:
        "204": { description: The server is told. }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/rooms/{name}/removals/{player}:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/name" }, { $ref: "#/components/parameters/player" }]
    delete:
      operationId: restorePlayer
      summary: Undoes a player's removal (moderator)
      responses:
        "200": { $ref: "#/components/responses/NothingUndone" }
        "204": { description: Undone. }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/rooms/{name}/seats/{player}:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/name" }, { $ref: "#/components/parameters/player" }]
    delete:
      operationId: freeSeat
      summary: Frees a held or admitted seat, and bans nobody (matchmaker)
      responses:
        "204":
          description: The player has no such seat.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/rooms/{name}/drain:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/name" }]
    post:
      operationId: drainRoom
      summary: Stops new players from being placed in a room (admin)
      parameters: [{ $ref: "#/components/parameters/idempotencyKey" }]
      requestBody:
        required: false
        content: { application/json: { schema: { $ref: "#/components/schemas/RoomDrain" } } }
      responses:
        "202":
          description: Draining.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
    delete:
      operationId: undrainRoom
      summary: Undoes the room's own drain (admin)
      responses:
        "200": { $ref: "#/components/responses/NothingUndone" }
        "204":
          description: Undone.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/webhook/test:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }]
    post:
      operationId: testWebhook
      summary: Sends the fleet's webhook one event of the type webhook.test (admin)
      responses:
        "200":
          description: Whether the receiver took it.
          content:
            application/json:
              schema: { type: object, required: [delivered], properties: { delivered: { type: boolean }, error: { type: string } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/drain:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }]
    post:
      operationId: drainFleet
      summary: Drains the rooms that match, also later ones (admin)
      parameters: [{ $ref: "#/components/parameters/idempotencyKey" }]
      requestBody:
        required: false
        content: { application/json: { schema: { $ref: "#/components/schemas/FleetDrain" } } }
      responses:
        "202":
          description: Draining.
          content: { application/json: { schema: { $ref: "#/components/schemas/Drained" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
    delete:
      operationId: undrainFleet
      summary: Undoes the fleet's drain with these filters, or with none all (admin)
      parameters:
        - { name: instance, in: query, schema: { type: string } }
        - { $ref: "#/components/parameters/region" }
        - { name: version, in: query, schema: { type: integer } }
      responses:
        "200": { $ref: "#/components/responses/NothingUndone" }
        "204":
          description: Undone.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/reservations:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }]
    post:
      operationId: reserve
      summary: Finds a room and holds a seat for every player, or for none (matchmaker)
      description: 409 no_room, player_in_match or too_many_queries. For a named room, 404 room_not_found, 409 room_full, room_closed or room_stale, or 403 removed_from_room.
      parameters: [{ $ref: "#/components/parameters/idempotencyKey" }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/ReservationRequest" } } }
      responses:
        "201":
          description: The seats.
          content: { application/json: { schema: { $ref: "#/components/schemas/Reservation" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/reservations/{id}:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/id" }]
    delete:
      operationId: freeReservation
      summary: Frees what a reservation still holds (matchmaker)
      responses:
        "204":
          description: It holds nothing.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }

  /v1/envs/{env}/fleets/{fleet}/builds:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }]
    post:
      operationId: uploadBuild
      summary: Stores a game server's files, for a deployment to name (deployer)
      description: |
        The same bytes always get the same id, so a repeat is safe. The upload may take any time, but no pause of 75 s.
        With `Expect: 100-continue`, a refusal of the key or the length comes before the body is sent.
        A build that no deployment names may be removed an hour after its last use.
      requestBody:
        required: true
        description: |
          A tar or tar.gz of up to 8 GiB, whatever the Content-Type. It may unpack to 32 GiB and 200,000 entries,
          which are files, folders and links that stay inside it.
        content: { application/octet-stream: { schema: { type: string, format: binary } } }
      responses:
        "201":
          description: The build.
          content: { application/json: { schema: { $ref: "#/components/schemas/Build" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/saves:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }]
    post:
      operationId: uploadSave
      summary: Stores an archive of a room's persisted paths, as a build is stored (agent)
      requestBody:
        required: true
        content: { application/octet-stream: { schema: { type: string, format: binary } } }
      responses:
        "201":
          description: The archive, which the agent names in its next report.
          content: { application/json: { schema: { $ref: "#/components/schemas/Build" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/builds/{id}:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/id" }]
    get:
      operationId: downloadBuild
      summary: Gives a build back (agent)
      responses:
        "200":
          description: The bytes that were uploaded.
          content: { application/octet-stream: { schema: { type: string, format: binary } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/builds/{id}/run:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/id" }]
    post:
      operationId: runBuild
      summary: Builds an upload's Dockerfile on a container machine (deployer)
      description: With no live container machine whose key reaches the fleet, the answer is 503 no_capacity.
      responses:
        "200":
          description: Lines of JSON, of which the last has the result. A build that fails is also a 200.
          content: { application/x-ndjson: { schema: { $ref: "#/components/schemas/BuildLine" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/deployments:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }]
    post:
      operationId: deploy
      summary: Adds a version of the game server (deployer)
      parameters:
        - { $ref: "#/components/parameters/idempotencyKey" }
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/DeploymentRequest" } } }
      responses:
        "201":
          description: The deployment.
          content: { application/json: { schema: { $ref: "#/components/schemas/Deployment" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
    get:
      operationId: listDeployments
      summary: Lists the deployments (viewer)
      responses:
        "200":
          description: The deployments, newest first. Only an admin sees env.
          content: { application/json: { schema: { $ref: "#/components/schemas/DeploymentList" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/deployments/{version}:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { name: version, in: path, required: true, schema: { type: integer } }]
    patch:
      operationId: scale
      summary: Changes a version's warm processes and its limit, with no new version (deployer)
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/DeploymentScale" } } }
      responses:
        "200":
          description: The deployment.
          content: { application/json: { schema: { $ref: "#/components/schemas/Deployment" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/deployments/{version}/activate:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { name: version, in: path, required: true, schema: { type: integer } }]
    post:
      operationId: activate
      summary: Makes a version current at once (deployer)
      parameters:
        - { $ref: "#/components/parameters/idempotencyKey" }
      responses:
        "200":
          description: The deployment.
          content: { application/json: { schema: { $ref: "#/components/schemas/Deployment" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/rooms:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }]
    post:
      operationId: createRoom
      summary: Makes a hosted room, in a process that has space or in a new one (matchmaker)
      description: |
        409 room_exists, no_deployment or too_many_rooms. After 503 no_capacity there is no room.
      parameters:
        - { $ref: "#/components/parameters/idempotencyKey" }
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/RoomRequest" } } }
      responses:
        "201":
          description: The room, which is starting.
          content: { application/json: { schema: { $ref: "#/components/schemas/Room" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/rooms/{name}/connection:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/name" }]
    get:
      operationId: connection
      summary: Says how to reach a room, and wakes it if it is suspended (matchmaker)
      description: |
        410 room_destroyed names the cause. After 503 no_capacity the room is still suspended.
      parameters:
        - { name: wait_ms, in: query, description: How long to wait for the room to be active., schema: { type: integer, minimum: 0, maximum: 60000 } }
      responses:
        "200":
          description: The status, with the address if that is active.
          content: { application/json: { schema: { $ref: "#/components/schemas/Connection" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/rooms/{name}/console:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/name" }]
    post:
      operationId: sendToConsole
      summary: Writes a line to the input of a hosted room's server, and to the audit log (admin)
      description: The process's log has the output. 409 not_hosted or room_closed, or 410 room_destroyed.
      parameters:
        - { $ref: "#/components/parameters/idempotencyKey" }
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, properties: { line: { type: string, maxLength: 1000 } } }
      responses:
        "204":
          description: The line is written.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/rooms/{name}/suspend:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/name" }]
    post:
      operationId: suspendRoom
      summary: Takes a hosted room out of its process, and keeps it (matchmaker)
      description: |
        409 not_hosted or room_closed, or 410 room_destroyed.
      parameters:
        - { $ref: "#/components/parameters/idempotencyKey" }
      responses:
        "204":
          description: The room is suspended.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/rooms/{name}/placements:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/name" }]
    get:
      operationId: listRoomPlacements
      summary: Lists the processes that a hosted room has been in (viewer)
      responses:
        "200":
          description: Its last placements, oldest first.
          content: { application/json: { schema: { $ref: "#/components/schemas/RoomPlacementList" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/processes:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }]
    post:
      operationId: startProcess
      summary: Starts a process with no room (admin)
      description: |
        409 no_deployment, or 503 no_capacity.
      parameters:
        - { $ref: "#/components/parameters/idempotencyKey" }
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/ProcessRequest" } } }
      responses:
        "201":
          description: The process, which is starting.
          content: { application/json: { schema: { $ref: "#/components/schemas/Process" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
    get:
      operationId: listProcesses
      summary: Lists the hosted processes (viewer)
      parameters:
        - { name: status, in: query, description: live is all but stopped., schema: { type: string, default: all, enum: [all, live, starting, running, stopping, stopped] } }
        - { name: machine, in: query, schema: { type: string } }
        - { $ref: "#/components/parameters/limit" }
        - { $ref: "#/components/parameters/cursor" }
      responses:
        "200":
          description: Those that have not stopped, then the others, each newest first.
          content: { application/json: { schema: { $ref: "#/components/schemas/ProcessPage" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/processes/{id}:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/id" }]
    get:
      operationId: getProcess
      summary: Reads a process as it is now (viewer)
      responses:
        "200":
          description: The process.
          content: { application/json: { schema: { $ref: "#/components/schemas/Process" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
    delete:
      operationId: stopProcess
      summary: Stops a process, whose rooms fare as after a crash (admin)
      responses:
        "202":
          description: It is stopping, or has stopped.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/processes/{id}/placements:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/id" }]
    get:
      operationId: listProcessPlacements
      summary: Lists a process's rooms, present and past (viewer)
      responses:
        "200":
          description: "The present placements and the last that ended, oldest first."
          content: { application/json: { schema: { $ref: "#/components/schemas/RoomPlacementList" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/processes/{id}/usage:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/id" }]
    get:
      operationId: getProcessUsage
      summary: Reads a process's CPU, memory and connections over its life (viewer)
      responses:
        "200":
          description: Up to 60 samples, oldest first. The longer the life, the further apart they are.
          content: { application/json: { schema: { $ref: "#/components/schemas/ProcessUsage" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/fleets/{fleet}/processes/{id}/logs:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/fleet" }, { $ref: "#/components/parameters/id" }]
    get:
      operationId: logs
      summary: Reads a process's output (viewer)
      description: |
        The agent keeps the output. While it is away the answer is 503, or the process's log_tail if it has one.
      parameters:
        - { name: follow, in: query, description: Goes on until the process stops., schema: { type: boolean } }
        - { name: tail, in: query, description: Starts this many lines before the end., schema: { type: integer, minimum: 0 } }
      responses:
        "200":
          description: The output. A body that is cut off lacks some of it.
          content: { text/plain: { schema: { type: string } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }

  /v1/regions:
    get:
      operationId: listRegions
      summary: Says where a game client measures its latency
      security: []
      responses:
        "200":
          description: The regions that have a machine with an echo, by name.
          content: { application/json: { schema: { $ref: "#/components/schemas/RegionList" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/machines:
    get:
      operationId: listMachines
      summary: Lists the machines that serve what the caller's key reaches (viewer)
      responses:
        "200":
          description: The machines, by region and id.
          content: { application/json: { schema: { $ref: "#/components/schemas/MachineList" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/machines/{id}:
    parameters: [{ $ref: "#/components/parameters/id" }]
    delete:
      operationId: deleteMachine
      summary: Forgets a machine that is gone, and gives its processes up as lost (admin)
      description: 409 machine_in_use while its agent reports.
      responses:
        "204":
          description: Deleted.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/machines/{id}/last-log:
    parameters: [{ $ref: "#/components/parameters/id" }, { $ref: "#/components/parameters/machineToken" }]
    post:
      operationId: keepLastLog
      summary: Hands over the end of a stopped process's output (agent)
      requestBody:
        required: true
        content: { application/json: { schema: { type: object } } }
      responses:
        "204":
          description: Taken.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/machines/{id}/drain:
    parameters: [{ $ref: "#/components/parameters/id" }]
    post:
      operationId: drainMachine
      summary: Gives a machine no new rooms (admin, or its own agent)
      requestBody:
        required: false
        content: { application/json: { schema: { $ref: "#/components/schemas/MachineDrain" } } }
      responses:
        "202":
          description: Draining.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
    delete:
      operationId: undrainMachine
      summary: Undoes a machine's drain (admin)
      responses:
        "200": { $ref: "#/components/responses/NothingUndone" }
        "204":
          description: Undone.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/machines/{id}/report:
    parameters: [{ $ref: "#/components/parameters/id" }, { $ref: "#/components/parameters/machineToken" }]
    post:
      operationId: reportMachine
      summary: Says what runs on a machine (agent)
      description: |
        For usher agent alone. The bodies are those of the Go package internal/hosting/agentapi.
      requestBody:
        required: true
        content: { application/json: { schema: { type: object } } }
      responses:
        "200":
          description: A ruling for each process.
          content: { application/json: { schema: { type: object } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/machines/{id}/poll:
    parameters: [{ $ref: "#/components/parameters/id" }, { $ref: "#/components/parameters/machineToken" }]
    post:
      operationId: pollMachine
      summary: Waits for a machine's orders (agent)
      description: |
        For usher agent alone. The bodies are those of the Go package internal/hosting/agentapi.
      requestBody:
        required: true
        content: { application/json: { schema: { type: object } } }
      responses:
        "200":
          description: The orders.
          content: { application/json: { schema: { type: object } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/machines/{id}/logs:
    parameters: [{ $ref: "#/components/parameters/id" }, { $ref: "#/components/parameters/machineToken" }]
    post:
      operationId: answerLogs
      summary: Answers an order for logs (agent)
      description: |
        For usher agent alone. The bodies are those of the Go package internal/hosting/agentapi.
      requestBody:
        required: true
        content: { application/json: { schema: { type: object } } }
      responses:
        "204":
          description: Taken.
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }

  /v1/envs/{env}/players:
    parameters: [{ $ref: "#/components/parameters/env" }]
    get:
      operationId: listPlayers
      summary: Lists the players who have a seat or a removal (viewer)
      parameters:
        - { name: q, in: query, description: "Part of the id, in any case.", schema: { type: string } }
        - { $ref: "#/components/parameters/fleetFilter" }
        - { $ref: "#/components/parameters/limit" }
        - { $ref: "#/components/parameters/cursor" }
      responses:
        "200":
          description: A page of players, by id. It may be 2 s old.
          content: { application/json: { schema: { $ref: "#/components/schemas/PlayerPage" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/players/{player}:
    parameters: [{ $ref: "#/components/parameters/env" }, { $ref: "#/components/parameters/player" }]
    get:
      operationId: getPlayer
      summary: Says where a player is now (viewer)
      parameters: [{ $ref: "#/components/parameters/fleetFilter" }]
      responses:
        "200":
          description: The player, with empty lists when nobody knows them.
          content: { application/json: { schema: { $ref: "#/components/schemas/Player" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/envs/{env}/audit:
    parameters: [{ $ref: "#/components/parameters/env" }]
    get:
      operationId: listAudit
      summary: Reads the audit log, newest first (admin)
      parameters: [{ $ref: "#/components/parameters/fleetFilter" }, { $ref: "#/components/parameters/limit" }, { $ref: "#/components/parameters/cursor" }]
      responses:
        "200":
          description: A page of entries.
          content: { application/json: { schema: { $ref: "#/components/schemas/AuditPage" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/export:
    get:
      operationId: exportBackup
      summary: Streams a backup of every environment (an admin that is not confined)
      description: It holds secrets. After a failure on the way the body is cut off, and an import refuses it.
      parameters:
        - name: allow_missing_builds
          in: query
          description: Leaves out the builds whose files this front end lacks, in place of answering 409 build_missing.
          schema: { type: boolean }
      responses:
        "200":
          description: The backup, which ends in the SHA-256 of all before it.
          content: { application/octet-stream: { schema: { type: string, format: binary } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }
  /v1/import:
    post:
      operationId: importBackup
      summary: Takes a backup in (an admin that is not confined)
      description: |
        Nothing is written for a file that is cut off, damaged or of a later format (400), or one of whose fleets
        exists (409 fleet_exists). The answer comes when all is in the store. After a 503, the same file completes the import.
      requestBody:
        required: true
        description: What an export gave, up to 1 TiB.
        content: { application/octet-stream: { schema: { type: string, format: binary } } }
      responses:
        "200":
          description: What the backup held.
          content: { application/json: { schema: { $ref: "#/components/schemas/Backup" } } }
        4XX: { $ref: "#/components/responses/Error" }
        5XX: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    key: { type: http, scheme: bearer }

  parameters:
    env: { name: env, in: path, required: true, schema: { $ref: "#/components/schemas/Name" } }
    fleet: { name: fleet, in: path, required: true, schema: { $ref: "#/components/schemas/Name" } }
    name: { name: name, in: path, required: true, schema: { $ref: "#/components/schemas/RoomName" } }
    player: { name: player, in: path, required: true, description: Percent-encoded., schema: { $ref: "#/components/schemas/Text" } }
    instance: { name: instance, in: path, required: true, description: Percent-encoded., schema: { $ref: "#/components/schemas/Text" } }
    id: { name: id, in: path, required: true, schema: { type: string } }
    machineToken: { name: Usher-Machine-Token, in: header, required: true, schema: { type: string } }
    fleetFilter: { name: fleet, in: query, schema: { $ref: "#/components/schemas/Name" } }
    region: { name: region, in: query, schema: { $ref: "#/components/schemas/Name" } }
    acceptAge:
      name: accept_age_ms
      in: query
      description: Accepts an answer this old in place of 2 s. A fleet of under 100,000 rooms uses its share of that.
      schema: { type: integer, minimum: 0, maximum: 30000 }
    minFree: { name: min_free, in: query, schema: { type: integer, minimum: 0, maximum: 10000 } }
    attributes:
      name: attr
      in: query
      description: Any number of attr.KEY=VALUE, all of which must match.
      style: form
      explode: true
      schema: { type: object, additionalProperties: { type: string }, example: { attr.mode: ctf } }
    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
    cursor: { name: cursor, in: query, description: The next_cursor of the page before., schema: { type: string } }
    idempotencyKey:
      name: Idempotency-Key
      in: header
      description: For 10 minutes, the same key from the same caller gives the first success again.
      schema: { type: string, maxLength: 255 }

  responses:
    Ok:
      description: All is well.
      content: { application/json: { schema: { type: object, required: [status], properties: { status: { type: string } } } } }
    Error:
      description: A 4xx changed nothing. After a 503 the outcome is unknown. 429 and 503 carry Retry-After.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    Fleet:
      description: The fleet.
      content: { application/json: { schema: { $ref: "#/components/schemas/Fleet" } } }
    NothingUndone:
      description: There was nothing to undo.
      content: { application/json: { schema: { $ref: "#/components/schemas/NothingUndone" } } }
    Room:
      description: The room.
      content: { application/json: { schema: { $ref: "#/components/schemas/Room" } } }

  schemas:
    Name: { type: string, pattern: "^[A-Za-z0-9_-][A-Za-z0-9_.-]{0,63}$" }
    RoomName: { type: string, pattern: "^[A-Za-z0-9_:-][A-Za-z0-9_.:-]{0,99}$" }
    Text: { type: string, maxLength: 128, description: Up to 128 bytes without control characters. }
    Time: { type: string, format: date-time }
    Cursor: { type: string, nullable: true, description: null on the last page. }
    Count: { type: integer, minimum: 0 }
    Attributes: { type: object, maxProperties: 32, additionalProperties: { type: string }, description: 4 KiB together. }
    Placement: { type: string, enum: [session_closing, self_closed, draining, full, open] }
    Heartbeat: { type: string, enum: [fresh, stale] }
    Hosting: { type: string, enum: [external, pooled, managed] }
    Status: { type: string, enum: [starting, active, suspended, destroyed] }
    Role: { type: string, enum: [viewer, server, matchmaker, agent, moderator, deployer, admin] }
    Seat: { type: string, enum: [held, admitted, connected] }

    Error:
      type: object
      required: [code, message]
      properties:
        code: { $ref: "#/components/schemas/Code" }
        message: { type: string }
    Code:
      type: string
      enum:
        - invalid_request
        - unauthorized
        - forbidden
        - not_found
        - method_not_allowed
        - too_large
        - rate_limited
        - unavailable
        - internal
        - idempotency_mismatch
        - room_not_found
        - room_owned_by_other_instance
        - out_of_order
        - too_many_rooms
        - too_many_fleets
        - too_many_keys
        - too_many_drains
        - too_many_removals
        - fleet_in_use
        - machine_in_use
        - no_room
        - room_full
        - room_closed
        - room_stale
        - removed_from_room
        - ticket_invalid
        - ticket_expired
        - ticket_used
        - player_in_match
        - too_many_queries
        - room_exists
        - fleet_exists
        - build_missing
        - folder_not_shared
        - no_deployment
        - no_capacity
        - room_destroyed
        - not_hosted
        - too_many_machines

    KeyRequest:
      type: object
      required: [name, role]
      properties:
        name: { $ref: "#/components/schemas/Text" }
        role: { $ref: "#/components/schemas/Role" }
        env: { $ref: "#/components/schemas/Name" }
        fleet: { $ref: "#/components/schemas/Name" }
        expires_at: { $ref: "#/components/schemas/Time" }
    Key:
      type: object
      required: [id, name, role, source]
      properties:
        id: { type: string }
        key: { type: string, description: The secret. }
        name: { type: string }
        role: { $ref: "#/components/schemas/Role" }
        env: { type: string }
        fleet: { type: string }
        source: { type: string, enum: [api, flag, file, process, session] }
        expires_at: { $ref: "#/components/schemas/Time" }
        last_used_at: { $ref: "#/components/schemas/Time" }
        created_at: { $ref: "#/components/schemas/Time" }
    KeyList:
      type: object
      required: [keys]
      properties:
        keys: { type: array, items: { $ref: "#/components/schemas/Key" } }

    Backup:
      type: object
      required: [fleets, rooms, deployments, keys, builds, missing_builds, sha256]
      properties:
        fleets: { $ref: "#/components/schemas/Count" }
        rooms: { $ref: "#/components/schemas/Count" }
        deployments: { $ref: "#/components/schemas/Count" }
        keys: { $ref: "#/components/schemas/Count" }
        builds: { $ref: "#/components/schemas/Count" }
        revoked_keys: { type: integer, description: Keys that the import left out because this store has revoked them. }
        missing_builds: { type: array, maxItems: 100, items: { type: string }, description: Builds whose files were left out. }
        sha256: { type: string }
    Build:
      type: object
      required: [id, size, sha256]
      properties:
        id: { type: string }
        size: { type: integer, format: int64, minimum: 0, description: The bytes uploaded. }
        sha256: { type: string, pattern: "^[0-9a-f]{64}$", description: Of the bytes uploaded. }
    BuildLine:
      type: object
      description: A line with neither field only shows that the build goes on.
      properties:
        output: { type: string }
        result:
          type: object
          required: [succeeded, machine, image_size]
          properties:
            succeeded: { type: boolean }
            machine: { type: string }
            image_size: { type: integer, format: int64, minimum: 0, description: In bytes. }
            error: { type: string, description: The cause of a failure. }

    Beat:
      type: object
      required: [instance]
      properties:
        instance: { $ref: "#/components/schemas/Text" }
        region: { $ref: "#/components/schemas/Name" }
        seq: { type: integer, minimum: 0 }
        rooms: { type: array, maxItems: 1000, items: { $ref: "#/components/schemas/Report" } }
    Report:
      type: object
      required: [name]
      properties:
        name: { $ref: "#/components/schemas/RoomName" }
        session: { $ref: "#/components/schemas/Text" }
        capacity: { type: integer, minimum: 0, maximum: 10000, description: "Required unless it has teams, or the phase is ended or suspended." }
        players: { type: array, maxItems: 10000, items: { $ref: "#/components/schemas/Text" } }
        player_count: { type: integer, minimum: 0, maximum: 10000 }
        phase: { type: string, default: open, enum: [open, draining, self_closed, closing, ended, suspended] }
        private: { type: boolean }
        studio_state: { $ref: "#/components/schemas/Text" }
        attributes: { $ref: "#/components/schemas/Attributes" }
        connect: { $ref: "#/components/schemas/Connect" }
        teams: { $ref: "#/components/schemas/Teams" }
        keep_seats: { type: boolean, description: For a server that neither checks tickets nor counts. A reserved seat stays taken until it is freed. }
        result: { description: "With the phase ended: any JSON up to 40 KiB." }
    Connect:
      type: object
      description: Any other field is handed on as it was sent.
      additionalProperties: true
      properties:
        host: { type: string }
        port: { type: integer, minimum: 0, maximum: 65535 }
        transport: { type: string }
        string: { type: string }
    BeatReply:
      type: object
      required: [next_beat_ms, commands, errors, warnings]
      properties:
        next_beat_ms: { type: integer }
        commands: { type: array, items: { $ref: "#/components/schemas/Command" } }
        errors: { type: array, items: { $ref: "#/components/schemas/RoomError" } }
        warnings: { type: array, items: { type: string } }
    RoomError:
      type: object
      required: [room, code, message]
      properties:
        room: { type: string }
        code: { $ref: "#/components/schemas/Code" }
        message: { type: string }
    Command:
      type: object
      required: [room, do]
      properties:
        room: { type: string }
        session: { type: string, description: "That of the report which the command answers, or of the room to open." }
        do: { type: string, enum: [close, kick, drain, undrain, send_roster, open, suspend] }
        reason: { type: string }
        player: { type: string }
        cause: { type: string, enum: [lifetime, operator] }
        closes_in_ms: { type: integer, nullable: true }
        capacity: { type: integer }
        attributes: { $ref: "#/components/schemas/Attributes" }
        private: { type: boolean }
        teams: { $ref: "#/components/schemas/Teams" }
        config: { description: "With open, as are the four before it." }
    CommandList:
      type: object
      required: [commands, cursor]
      properties:
        commands: { type: array, items: { $ref: "#/components/schemas/Command" } }
        cursor: { type: string }

    Teams:
      type: object
      description: By name. The room's capacity is the sum of the playing ones.
      maxProperties: 100
      additionalProperties: { $ref: "#/components/schemas/Team" }
    Team:
      type: object
      required: [capacity]
      properties:
        capacity: { type: integer, minimum: 0, maximum: 10000 }
        spectators: { type: boolean }
        players: { type: array, description: Only in a report., items: { $ref: "#/components/schemas/Text" } }
    TeamSeats:
      type: object
      required: [capacity, spectators, players, held, free]
      properties:
        capacity: { $ref: "#/components/schemas/Count" }
        spectators: { type: boolean }
        players: { $ref: "#/components/schemas/Count" }
        held: { $ref: "#/components/schemas/Count" }
        free: { $ref: "#/components/schemas/Count" }
    Where: { type: object, description: By attribute., maxProperties: 32, additionalProperties: { $ref: "#/components/schemas/Condition" } }
    Condition:
      type: object
      properties:
        gte: { type: number }
        lte: { type: number }
        in: { type: array, maxItems: 100, items: { type: string } }
        not: { oneOf: [{ type: string }, { type: array, maxItems: 100, items: { type: string } }] }
    WantedVersion:
      description: Hosted rooms of this deployment or of any, in place of the current one.
      oneOf: [{ type: integer, minimum: 1 }, { type: string, enum: [any] }]
    NewRoom:
      type: object
      properties:
        config: { description: Any JSON up to 40 KiB. }
        capacity: { type: integer, minimum: 0, maximum: 10000 }
        teams: { $ref: "#/components/schemas/Teams" }
        private: { type: boolean }
        attributes: { $ref: "#/components/schemas/Attributes" }
    Latencies:
      type: object
      description: In ms, by player and region. It takes the place of naming regions.
      additionalProperties: { type: object, additionalProperties: { type: number, minimum: 0 } }
    PublicList:
      type: object
      nullable: true
      properties:
        attributes: { type: array, maxItems: 32, items: { type: string }, description: Those that the list shows. }
        connect: { type: boolean, description: It shows each room's address too. }
    PublicRoom:
      type: object
      required: [name, region, placement, capacity, players, held, free, attributes]
      properties:
        name: { type: string }
        region: { type: string }
        placement: { $ref: "#/components/schemas/Placement" }
        capacity: { $ref: "#/components/schemas/Count" }
        players: { $ref: "#/components/schemas/Count" }
        held: { $ref: "#/components/schemas/Count" }
        free: { $ref: "#/components/schemas/Count" }
        teams: { type: object, additionalProperties: { $ref: "#/components/schemas/TeamSeats" } }
        attributes: { $ref: "#/components/schemas/Attributes" }
        connect: { $ref: "#/components/schemas/Connect" }
    PublicRoomPage:
      type: object
      required: [rooms, total, next_cursor, age_ms]
      properties:
        rooms: { type: array, items: { $ref: "#/components/schemas/PublicRoom" } }
        total: { $ref: "#/components/schemas/Count" }
        next_cursor: { $ref: "#/components/schemas/Cursor" }
        age_ms: { $ref: "#/components/schemas/Count" }

    Room:
      type: object
      required:
        [id, fleet, name, region, instance, instance_rooms, session, hosting, status, version, takes_commands,
         placement, drain, private, studio_state, heartbeat, beat_age_ms, created_at, capacity, players, held,
         free, over, roster_mismatch, connect, attributes]
      properties:
        id: { type: string, description: fleet/name }
        fleet: { type: string }
        name: { type: string }
        region: { type: string }
        instance: { type: string }
        instance_rooms: { $ref: "#/components/schemas/Count" }
        session: { type: string }
        hosting: { $ref: "#/components/schemas/Hosting" }
        status: { $ref: "#/components/schemas/Status" }
        version: { type: integer, nullable: true }
        takes_commands: { type: boolean }
        placement: { $ref: "#/components/schemas/Placement" }
        drain: { $ref: "#/components/schemas/Drain" }
        private: { type: boolean }
        studio_state: { type: string }
        heartbeat: { $ref: "#/components/schemas/Heartbeat" }
        beat_age_ms: { $ref: "#/components/schemas/Count" }
        created_at: { $ref: "#/components/schemas/Time" }
        capacity: { $ref: "#/components/schemas/Count" }
        players: { $ref: "#/components/schemas/Count" }
        held: { $ref: "#/components/schemas/Count" }
        free: { $ref: "#/components/schemas/Count" }
        over: { $ref: "#/components/schemas/Count" }
        roster_mismatch: { type: boolean }
        connect: { $ref: "#/components/schemas/Connect" }
        attributes: { $ref: "#/components/schemas/Attributes" }
        teams: { type: object, additionalProperties: { $ref: "#/components/schemas/TeamSeats" } }
        waiting: { type: string, description: "What a room that is starting waits for, such as a node." }
        end_reason: { type: string, description: Why a hosted room was destroyed. }
        error: { type: string, description: "The cause, when a failure destroyed or suspended it." }
        config: { description: That of a hosted room. Not in lists and not for a viewer. }
        holds: { type: array, description: The players whose seats are held. Not in lists., items: { $ref: "#/components/schemas/RosterEntry" } }
        removed: { type: array, description: The first 100 players who were removed. Not in lists., items: { type: string } }
        removed_count: { type: integer }
        still_listed: { type: array, description: Removed players whom the server goes on reporting. Not in lists., items: { type: string } }
        roster: { type: array, description: Not in lists., items: { $ref: "#/components/schemas/RosterEntry" } }
    RosterEntry:
      type: object
      required: [player, seat]
      properties:
        player: { type: string }
        seat: { $ref: "#/components/schemas/Seat" }
        team: { type: string }
    Drain:
      type: object
      nullable: true
      required: [cause, closes_in_ms]
      properties:
        cause: { type: string, enum: [lifetime, operator, server] }
        closes_in_ms: { type: integer, nullable: true }
    RoomList:
      type: object
      required: [rooms]
      properties:
        rooms: { type: array, items: { $ref: "#/components/schemas/Room" } }
    RoomPage:
      type: object
      required: [rooms, total, next_cursor, age_ms]
      properties:
        rooms: { type: array, items: { $ref: "#/components/schemas/Room" } }
        total: { $ref: "#/components/schemas/Count" }
        next_cursor: { $ref: "#/components/schemas/Cursor" }
        age_ms: { $ref: "#/components/schemas/Count" }
    Summary:
      type: object
      required: [rooms, players, held, placement, heartbeat, age_ms]
      properties:
        rooms: { $ref: "#/components/schemas/Count" }
        players: { $ref: "#/components/schemas/Count" }
        held: { $ref: "#/components/schemas/Count" }
        placement: { type: object, additionalProperties: { $ref: "#/components/schemas/Count" } }
        heartbeat: { type: object, additionalProperties: { $ref: "#/components/schemas/Count" } }
        regions: { type: object, additionalProperties: { $ref: "#/components/schemas/Count" } }
        age_ms: { $ref: "#/components/schemas/Count" }

    RoomDrain:
      type: object
      properties:
        closes_in_ms: { type: integer, minimum: 1 }

    ReservationRequest:
      type: object
      required: [players]
      properties:
        players: { type: array, minItems: 1, maxItems: 100, uniqueItems: true, items: { $ref: "#/components/schemas/Text" } }
        room: { $ref: "#/components/schemas/RoomName" }
        regions: { type: array, maxItems: 100, items: { $ref: "#/components/schemas/Name" } }
        latencies: { $ref: "#/components/schemas/Latencies" }
        max_latency_ms: { type: integer, minimum: 0 }
        attributes: { $ref: "#/components/schemas/Attributes" }
        strategy: { type: string, default: pack, enum: [pack, spread] }
        create: { oneOf: [{ type: boolean }, { $ref: "#/components/schemas/NewRoom" }], description: "Makes a hosted room when none fits, in the first region that has space." }
        private: { type: boolean, nullable: true, description: "Whether a room that create makes is private. By default, one that room names is." }
        version: { $ref: "#/components/schemas/WantedVersion" }
        where: { $ref: "#/components/schemas/Where" }
        team: { oneOf: [{ type: string }, { type: array, items: { type: string } }], description: In order of preference. }
        allow_closed: { type: boolean, description: Fills a seat of the named room when that is self_closed. }
        exclusive: { type: boolean, description: Refuses a player who is admitted or connected in another room of the fleet. }
        data: { type: object, additionalProperties: {}, description: Any JSON up to 4 KiB for each player. }
    Reservation:
      type: object
      required: [id, room, tickets, expires_in_ms]
      properties:
        id: { type: string }
        room: { $ref: "#/components/schemas/Room" }
        tickets: { type: array, items: { $ref: "#/components/schemas/Ticket" } }
        team: { type: string }
        expires_in_ms: { $ref: "#/components/schemas/Count" }
    Ticket:
      type: object
      required: [player, ticket]
      properties:
        player: { type: string }
        ticket: { type: string }
    AdmitRequest:
      type: object
      required: [ticket]
      properties:
        ticket: { type: string }
    Admission:
      type: object
      required: [player]
      properties:
        player: { type: string }
        config: { description: That of a hosted room. }
        team: { type: string }
        data: { description: What the reservation had for the player. }
    Player:
      type: object
      required: [player, seats, removed_from]
      properties:
        player: { type: string }
        seats: { type: array, items: { $ref: "#/components/schemas/PlayerSeat" } }
        removed_from: { type: array, items: { type: string } }
    PlayerSeat:
      type: object
      required: [room, seat]
      properties:
        room: { type: string, description: fleet/name }
        seat: { $ref: "#/components/schemas/Seat" }
    PlayerPage:
      type: object
      required: [players, total, next_cursor, age_ms]
      properties:
        players: { type: array, items: { $ref: "#/components/schemas/Player" } }
        total: { $ref: "#/components/schemas/Count" }
        next_cursor: { $ref: "#/components/schemas/Cursor" }
        age_ms: { $ref: "#/components/schemas/Count" }
    AuditEntry:
      type: object
      required: [at, actor, action, target]
      properties:
        at: { $ref: "#/components/schemas/Time" }
        actor: { type: string, description: The name of the key or of the person. }
        actor_id: { type: string, description: The id of that key or session. }
        action: { type: string }
        target: { type: string, description: "A fleet, fleet/room, fleet/room/player, or the name of a key." }
        detail: { type: string }
    AuditPage:
      type: object
      required: [entries, next_cursor]
      properties:
        entries: { type: array, items: { $ref: "#/components/schemas/AuditEntry" } }
        next_cursor: { $ref: "#/components/schemas/Cursor" }

    Env:
      type: object
      required: [name, fleets, rooms, players, held]
      properties:
        name: { type: string }
        fleets: { $ref: "#/components/schemas/Count" }
        rooms: { $ref: "#/components/schemas/Count" }
        players: { $ref: "#/components/schemas/Count" }
        held: { $ref: "#/components/schemas/Count" }
    EnvList:
      type: object
      required: [envs]
      properties:
        envs: { type: array, items: { $ref: "#/components/schemas/Env" } }
    Fleet:
      type: object
      required:
        [env, name, rooms, stale_rooms, players, held, suspended_rooms, processes, version, beat_interval_ms,
         stale_after_ms, remove_after_ms, lost_after_ms, hold_ms, admit_ms, reconnect_ms, room_lifetime_ms, drain_ms, empty_timeout_ms,
         suspended_ttl_ms, max_rooms, player_events, public_list, webhook, webhook_failure, drains]
      properties:
        env: { type: string }
        name: { type: string }
        rooms: { $ref: "#/components/schemas/Count" }
        stale_rooms: { $ref: "#/components/schemas/Count" }
        players: { $ref: "#/components/schemas/Count" }
        held: { $ref: "#/components/schemas/Count" }
        suspended_rooms: { $ref: "#/components/schemas/Count" }
        processes: { type: integer, description: The hosted processes that have not stopped. }
        version: { type: integer, nullable: true, description: The current deployment. }
        beat_interval_ms: { type: integer }
        stale_after_ms: { type: integer }
        remove_after_ms: { type: integer }
        lost_after_ms: { type: integer }
        hold_ms: { type: integer }
        admit_ms: { type: integer }
        reconnect_ms: { type: integer }
        room_lifetime_ms: { type: integer }
        drain_ms: { type: integer }
        empty_timeout_ms: { type: integer }
        suspended_ttl_ms: { type: integer }
        max_rooms: { type: integer }
        player_events: { type: boolean }
        public_list: { $ref: "#/components/schemas/PublicList" }
        webhook: { $ref: "#/components/schemas/Webhook" }
        webhook_delivered_at: { $ref: "#/components/schemas/Time" }
        webhook_failure: { $ref: "#/components/schemas/WebhookFailure" }
        drains: { type: array, items: { $ref: "#/components/schemas/FleetDrain" } }
    Webhook:
      type: object
      nullable: true
      required: [url]
      properties:
        url: { type: string, description: Only an admin sees more than its scheme and host. }
        secret: { type: string, description: "Required when it is set, with a key of at least 16 bytes. Never shown." }
    WebhookFailure:
      type: object
      nullable: true
      required: [first_failed_at, attempts, error]
      properties:
        first_failed_at: { $ref: "#/components/schemas/Time" }
        attempts: { type: integer }
        error: { type: string }
        paused: { type: boolean, description: "The receiver answered 410, and nothing is sent until the webhook is set again." }
    FleetDrain:
      type: object
      properties:
        instance: { $ref: "#/components/schemas/Text" }
        region: { $ref: "#/components/schemas/Name" }
        version: { type: integer, minimum: 1 }
        closes_in_ms: { type: integer, minimum: 0 }
    Drained:
      type: object
      required: [rooms]
      properties:
        rooms: { $ref: "#/components/schemas/Count" }
    NothingUndone:
      type: object
      required: [undone, message]
      properties:
        undone: { type: boolean, enum: [false] }
        message: { type: string }
    FleetUpdate:
      type: object
      description: null puts a setting back to its default. beat < stale ≤ remove must hold.
      properties:
        beat_interval_ms: { type: integer, nullable: true, minimum: 100 }
        stale_after_ms: { type: integer, nullable: true, minimum: 100 }
        remove_after_ms: { type: integer, nullable: true, minimum: 100 }
        lost_after_ms: { type: integer, nullable: true, minimum: 100 }
        hold_ms: { type: integer, nullable: true, minimum: 100 }
        admit_ms: { type: integer, nullable: true, minimum: 100 }
        reconnect_ms: { type: integer, nullable: true, minimum: 0 }
        room_lifetime_ms: { type: integer, nullable: true, minimum: 0 }
        drain_ms: { type: integer, nullable: true, minimum: 0 }
        empty_timeout_ms: { type: integer, nullable: true, minimum: 0 }
        suspended_ttl_ms: { type: integer, nullable: true, minimum: 0 }
        max_rooms: { type: integer, nullable: true, minimum: 0 }
        player_events: { type: boolean, nullable: true }
        public_list: { $ref: "#/components/schemas/PublicList" }
        webhook: { $ref: "#/components/schemas/Webhook" }
    FleetList:
      type: object
      required: [fleets]
      properties:
        fleets: { type: array, items: { $ref: "#/components/schemas/Fleet" } }

    Event:
      type: object
      required: [id, at, type, env, fleet]
      properties:
        id: { type: string }
        at: { $ref: "#/components/schemas/Time" }
        type:
          type: string
          enum:
            [webhook.test, room.created, room.ready, room.stale, room.closing, room.suspended, room.removed, player.removed,
             player.restored, player.kicked, player.joined, player.left, seat.expired, process.started, process.stopped, events.lost]
        env: { type: string }
        fleet: { type: string }
        room: { type: string, description: The room's name. }
        instance: { type: string }
        session: { type: string }
        reason: { type: string }
        player: { type: string }
        team: { type: string }
        result: { description: "What the server sent with the phase ended." }
        connect: { $ref: "#/components/schemas/Connect" }
        exit_code: { type: integer }
    EventPage:
      type: object
      required: [events, next_cursor]
      properties:
        events: { type: array, items: { $ref: "#/components/schemas/Event" } }
        next_cursor: { $ref: "#/components/schemas/Cursor" }

    Runtime: { type: string, enum: [process, container, kubernetes] }
    Transport: { type: string, default: tcp, enum: [tcp, udp, tls, ws, wss] }
    NamedPort:
      type: object
      required: [name]
      properties:
        name: { type: string, pattern: "^[a-z][a-z0-9-]{0,99}$" }
        port: { type: integer }
        transport: { $ref: "#/components/schemas/Transport" }
    DeploymentRequest:
      type: object
      description: It needs a command, an image or a build.
      properties:
        command: { type: array, maxItems: 256, items: { type: string }, description: "It, env and templates may hold {port}, {port.NAME}, {room}, {dir}, {config.KEY} and {config.KEY:-default}." }
        image: { type: string }
        build: { type: string }
        base_image: { type: string }
        runtime: { $ref: "#/components/schemas/Runtime" }
        activate: { type: string, default: when_ready, enum: [when_ready, after_trial, now, manual] }
        port: { type: integer, minimum: 0, maximum: 65535, description: The fixed port inside a container. }
        transport: { $ref: "#/components/schemas/Transport" }
        extra_ports: { type: array, maxItems: 16, items: { $ref: "#/components/schemas/NamedPort" } }
        rooms_per_process: { type: integer, minimum: 1, maximum: 10000, default: 1 }
        capacity: { type: integer, minimum: 0, maximum: 10000, default: 16 }
        teams: { $ref: "#/components/schemas/Teams" }
        start_timeout_ms: { type: integer, minimum: 100, default: 100000 }
        idle_timeout_ms: { type: integer, minimum: 0, default: 300000 }
        stop_grace_ms: { type: integer, minimum: 0, default: 10000 }
        on_crash: { type: string, enum: [destroy, suspend], description: "The default is destroy, or with persist suspend." }
        env: { type: object, maxProperties: 256, additionalProperties: { type: string } }
        cpu: { type: number, minimum: 0 }
        memory_mb: { type: integer, minimum: 0 }
        warm: { type: object, additionalProperties: { $ref: "#/components/schemas/Count" } }
        warm_percent: { type: integer, minimum: 0, maximum: 1000, description: "In each region of warm, this share of the processes in use is kept warm, if that is more." }
        warm_max: { type: integer, minimum: 0, description: The most that warm_percent keeps in a region. 0 means 1000. }
        max_processes: { type: integer, minimum: 1, default: 100 }
        labels: { type: object, maxProperties: 32, additionalProperties: { type: string }, description: "Your own notes on the version, which viewers see. 8 KiB together." }
        templates: { type: array, maxItems: 32, items: { type: string }, description: Files of the build in which placeholders are filled. }
        persist: { type: array, maxItems: 32, items: { type: string }, description: Paths in the working folder that a room keeps while it is suspended. }
        stop_signal: { type: string, description: "SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1 or SIGUSR2." }
        stop_input: { type: string, description: The console line that asks the server to stop. }
        kick_input: { type: string, description: "The console line, with {player}, that removes a player." }
        query: { type: string, enum: [a2s, quake3] }
        ready_log: { type: string, description: A regular expression for the line of output that says the server is ready. }
        follows_rooms_file: { type: boolean, description: A server with no SDK learns later rooms from USHER_ROOMS_FILE. }
        agones: { type: boolean, description: The server is served the Agones SDK protocol. }
    Deployment:
      type: object
      required:
        [version, status, created_at, created_by, activated_at, processes, failure, command, activate, transport, extra_ports,
         rooms_per_process, capacity, start_timeout_ms, idle_timeout_ms, stop_grace_ms, on_crash, cpu, memory_mb,
         warm, max_processes, labels]
      properties:
        version: { type: integer }
        status: { type: string, enum: [current, pending, failed, inactive] }
        created_at: { $ref: "#/components/schemas/Time" }
        created_by: { type: string, description: The name of the key that made it. }
        activated_at: { type: string, format: date-time, nullable: true }
        processes: { $ref: "#/components/schemas/Count" }
        failure: { $ref: "#/components/schemas/StartFailure" }
        command: { $ref: "#/components/schemas/DeploymentRequest/properties/command" }
        image: { $ref: "#/components/schemas/DeploymentRequest/properties/image" }
        build: { $ref: "#/components/schemas/DeploymentRequest/properties/build" }
        base_image: { $ref: "#/components/schemas/DeploymentRequest/properties/base_image" }
        runtime: { $ref: "#/components/schemas/Runtime" }
        activate: { $ref: "#/components/schemas/DeploymentRequest/properties/activate" }
        port: { $ref: "#/components/schemas/DeploymentRequest/properties/port" }
        transport: { $ref: "#/components/schemas/Transport" }
        extra_ports: { $ref: "#/components/schemas/DeploymentRequest/properties/extra_ports" }
        rooms_per_process: { $ref: "#/components/schemas/DeploymentRequest/properties/rooms_per_process" }
        capacity: { $ref: "#/components/schemas/DeploymentRequest/properties/capacity" }
        teams: { $ref: "#/components/schemas/Teams" }
        start_timeout_ms: { $ref: "#/components/schemas/DeploymentRequest/properties/start_timeout_ms" }
        idle_timeout_ms: { $ref: "#/components/schemas/DeploymentRequest/properties/idle_timeout_ms" }
        stop_grace_ms: { $ref: "#/components/schemas/DeploymentRequest/properties/stop_grace_ms" }
        on_crash: { $ref: "#/components/schemas/DeploymentRequest/properties/on_crash" }
        env: { $ref: "#/components/schemas/DeploymentRequest/properties/env" }
        cpu: { $ref: "#/components/schemas/DeploymentRequest/properties/cpu" }
        memory_mb: { $ref: "#/components/schemas/DeploymentRequest/properties/memory_mb" }
        warm: { $ref: "#/components/schemas/DeploymentRequest/properties/warm" }
        warm_percent: { $ref: "#/components/schemas/DeploymentRequest/properties/warm_percent" }
        warm_max: { $ref: "#/components/schemas/DeploymentRequest/properties/warm_max" }
        max_processes: { $ref: "#/components/schemas/DeploymentRequest/properties/max_processes" }
        labels: { $ref: "#/components/schemas/DeploymentRequest/properties/labels" }
        templates: { $ref: "#/components/schemas/DeploymentRequest/properties/templates" }
        persist: { $ref: "#/components/schemas/DeploymentRequest/properties/persist" }
        stop_signal: { $ref: "#/components/schemas/DeploymentRequest/properties/stop_signal" }
        stop_input: { $ref: "#/components/schemas/DeploymentRequest/properties/stop_input" }
        kick_input: { $ref: "#/components/schemas/DeploymentRequest/properties/kick_input" }
        query: { $ref: "#/components/schemas/DeploymentRequest/properties/query" }
        ready_log: { $ref: "#/components/schemas/DeploymentRequest/properties/ready_log" }
        follows_rooms_file: { $ref: "#/components/schemas/DeploymentRequest/properties/follows_rooms_file" }
        agones: { $ref: "#/components/schemas/DeploymentRequest/properties/agones" }
    DeploymentScale:
      type: object
      description: What is left out stays, and so do the regions that warm does not name.
      properties:
        warm: { $ref: "#/components/schemas/DeploymentRequest/properties/warm" }
        warm_percent: { $ref: "#/components/schemas/DeploymentRequest/properties/warm_percent" }
        warm_max: { $ref: "#/components/schemas/DeploymentRequest/properties/warm_max" }
        max_processes: { type: integer, minimum: 1 }
    StartFailure:
      type: object
      nullable: true
      required: [at, count, process, error]
      properties:
        at: { $ref: "#/components/schemas/Time" }
        count: { type: integer, description: How many starts in a row have failed. }
        process: { type: string }
        error: { type: string }
    DeploymentList:
      type: object
      required: [deployments]
      properties:
        deployments: { type: array, items: { $ref: "#/components/schemas/Deployment" } }
    RoomRequest:
      type: object
      description: It needs region or latencies.
      properties:
        latencies: { $ref: "#/components/schemas/Latencies" }
        max_latency_ms: { type: integer, minimum: 0 }
        teams: { $ref: "#/components/schemas/Teams" }
        region: { $ref: "#/components/schemas/Name" }
        name: { $ref: "#/components/schemas/RoomName" }
        config: { description: Any JSON up to 40 KiB. }
        capacity: { type: integer, minimum: 0, maximum: 10000 }
        attributes: { $ref: "#/components/schemas/Attributes" }
        private: { type: boolean }
        version: { type: integer, minimum: 1, description: "Holds the room to a deployment, also when it wakes." }
    RoomUpdate:
      type: object
      description: It needs at least one field. The server's reports no longer change what it has set.
      properties:
        private: { type: boolean }
        capacity: { type: integer, minimum: 0, maximum: 10000 }
        attributes: { $ref: "#/components/schemas/Attributes" }
        config: { nullable: true, description: Any JSON up to 40 KiB. null takes the config away. }
    RoomPlacement:
      type: object
      required: [room, session, process, placed_at, left_at]
      properties:
        room: { $ref: "#/components/schemas/RoomName" }
        session: { type: string }
        process: { type: string }
        placed_at: { $ref: "#/components/schemas/Time" }
        left_at: { type: string, format: date-time, nullable: true, description: null while the room is in the process. }
    RoomPlacementList:
      type: object
      required: [placements]
      properties:
        placements: { type: array, items: { $ref: "#/components/schemas/RoomPlacement" } }
    Connection:
      type: object
      required: [status]
      properties:
        status: { $ref: "#/components/schemas/Status" }
        process: { type: string, description: "A hosted room's process, once it has one." }
        transport: { type: string }
        host: { type: string }
        port: { type: integer }
        extra_ports: { type: array, items: { $ref: "#/components/schemas/NamedPort" } }
    ProcessRequest:
      type: object
      required: [region]
      properties:
        region: { $ref: "#/components/schemas/Name" }
        version: { type: integer, minimum: 1, description: The default is the current one. }
    Process:
      type: object
      required:
        [id, status, region, machine, version, host, port, transport, extra_ports, rooms, rooms_per_process, cpu,
         memory_mb, connections, warm, created_at, started_at, stopping_at, stopped_at, exit_code, stop_reason]
      properties:
        id: { type: string }
        status: { type: string, enum: [starting, running, stopping, stopped] }
        region: { type: string }
        machine: { type: string }
        runtime: { $ref: "#/components/schemas/Runtime" }
        version: { type: integer }
        host: { type: string }
        port: { type: integer }
        transport: { $ref: "#/components/schemas/Transport" }
        extra_ports: { type: array, items: { $ref: "#/components/schemas/NamedPort" } }
        rooms: { $ref: "#/components/schemas/Count" }
        rooms_per_process: { $ref: "#/components/schemas/Count" }
        cpu: { type: number, description: "The cores that it uses, as last sampled." }
        memory_mb: { type: number, description: "The memory that it uses, as last sampled." }
        connections: { $ref: "#/components/schemas/Count" }
        warm: { type: boolean }
        created_at: { $ref: "#/components/schemas/Time" }
        started_at: { type: string, format: date-time, nullable: true }
        stopping_at: { type: string, format: date-time, nullable: true, description: When it was told to stop. }
        stopped_at: { type: string, format: date-time, nullable: true }
        exit_code: { type: integer, nullable: true }
        stop_reason: { type: string, nullable: true, enum: [exited, crashed, hung, start_failed, start_timeout, idle, empty, operator, lost, null] }
        error: { type: string }
        log_tail: { type: string }
        waiting: { type: string, description: What keeps it from running yet. }
    ProcessPage:
      type: object
      required: [processes, next_cursor]
      properties:
        processes: { type: array, items: { $ref: "#/components/schemas/Process" } }
        next_cursor: { $ref: "#/components/schemas/Cursor" }
    ProcessUsage:
      type: object
      required: [samples]
      properties:
        samples: { type: array, items: { $ref: "#/components/schemas/UsageSample" } }
    UsageSample:
      type: object
      required: [at, cpu, memory_mb, connections]
      properties:
        at: { $ref: "#/components/schemas/Time" }
        cpu: { type: number, description: In cores. }
        memory_mb: { type: number }
        connections: { $ref: "#/components/schemas/Count" }
    Usage:
      type: object
      required: [used, free]
      properties:
        used: { type: number }
        free: { type: number }
    Machine:
      type: object
      required: [id, region, runtime, host, heartbeat, draining, last_contact_at, processes, ports, cpu, memory_mb]
      properties:
        id: { type: string }
        region: { type: string }
        runtime: { $ref: "#/components/schemas/Runtime" }
        host: { type: string }
        env: { type: string }
        fleet: { type: string }
        heartbeat: { $ref: "#/components/schemas/Heartbeat" }
        draining: { type: boolean }
        load: { type: object, description: What its game servers really use., properties: { cpu: { type: number }, memory_mb: { type: number } } }
        stops_seats: { type: boolean }
        closes_at: { $ref: "#/components/schemas/Time" }
        waiting: { type: integer, description: A cluster's pods that have no node yet. }
        last_contact_at: { $ref: "#/components/schemas/Time" }
        processes: { $ref: "#/components/schemas/Count" }
        ports: { $ref: "#/components/schemas/Usage" }
        cpu: { $ref: "#/components/schemas/Usage" }
        memory_mb: { $ref: "#/components/schemas/Usage" }
    MachineDrain:
      type: object
      description: A later drain only adds to an earlier one.
      properties:
        stop_seats: { type: boolean, description: Its rooms take no new players. A deadline does that too. }
        closes_in_ms: { type: integer, minimum: 1, nullable: true, description: When its processes are stopped. Their rooms go as on_crash says. }
    MachineList:
      type: object
      required: [machines]
      properties:
        machines: { type: array, items: { $ref: "#/components/schemas/Machine" } }
    Region:
      type: object
      required: [name, host, port, url]
      properties:
        name: { type: string }
        host: { type: string }
        port: { type: integer, description: Echoes UDP packets of up to 64 bytes. }
        url: { type: string, description: A WebSocket that echoes messages. }
    RegionList:
      type: object
      required: [regions]
      properties:
        regions: { type: array, items: { $ref: "#/components/schemas/Region" } }
