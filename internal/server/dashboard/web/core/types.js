// The replies of the API that several pages read. docs/openapi.yaml describes them.

/** @typedef {"viewer" | "server" | "matchmaker" | "agent" | "moderator" | "deployer" | "admin"} Role */
/** @typedef {{id: string, name: string, role: Role, env?: string, fleet?: string, source: string, created_at?: string, expires_at?: string, last_used_at?: string}} Key */
/** @typedef {"open" | "full" | "draining" | "self_closed" | "session_closing"} Placement */
/** @typedef {"fresh" | "stale"} Heartbeat */
/** @typedef {"external" | "pooled" | "managed"} Hosting */
/** @typedef {{capacity: number, spectators: boolean, players: number, held: number, free: number}} TeamSeats */
/** @typedef {{name: string, fleets: number, rooms: number, players: number, held: number}} Env */

/**
 * @typedef {object} Room
 * @property {string} id
 * @property {string} fleet
 * @property {string} name
 * @property {string} region
 * @property {string} instance
 * @property {number} instance_rooms
 * @property {string} session
 * @property {Hosting} hosting
 * @property {"starting" | "active" | "suspended" | "destroyed"} status
 * @property {number | null} version
 * @property {boolean} takes_commands
 * @property {Placement} placement
 * @property {{cause: "lifetime" | "operator" | "server", closes_in_ms: number | null} | null} drain
 * @property {boolean} private
 * @property {string} studio_state
 * @property {Heartbeat} heartbeat
 * @property {number} beat_age_ms
 * @property {string} created_at
 * @property {number} capacity
 * @property {number} players
 * @property {number} held
 * @property {number} free
 * @property {number} over
 * @property {boolean} roster_mismatch
 * @property {{host?: string, port?: number, transport?: string, string?: string}} connect
 * @property {Record<string, string>} attributes
 * @property {Record<string, TeamSeats>} [teams]
 * @property {string} [end_reason]
 * @property {string} [error]
 * @property {string} [waiting]
 * @property {{player: string, team?: string}[]} [holds]
 * @property {string[]} [removed]
 * @property {number} [removed_count]
 * @property {string[]} [still_listed]
 * @property {{player: string, seat: "connected" | "admitted", team?: string}[]} [roster]
 */

/** @typedef {{rooms: Room[], total: number, next_cursor: string | null, age_ms: number}} RoomPage */

/**
 * @typedef {object} Summary
 * @property {number} rooms
 * @property {number} players
 * @property {number} held
 * @property {Record<Placement, number>} placement
 * @property {Record<Heartbeat, number>} heartbeat
 * @property {Record<string, number>} [regions]
 */

/**
 * @typedef {object} Fleet
 * @property {string} env
 * @property {string} name
 * @property {number} rooms
 * @property {number} stale_rooms
 * @property {number} players
 * @property {number} held
 * @property {number} suspended_rooms
 * @property {number} processes
 * @property {number | null} version
 * @property {number} beat_interval_ms
 * @property {number} stale_after_ms
 * @property {number} remove_after_ms
 * @property {number} hold_ms
 * @property {number} admit_ms
 * @property {number} reconnect_ms
 * @property {number} room_lifetime_ms
 * @property {number} drain_ms
 * @property {number} empty_timeout_ms
 * @property {number} suspended_ttl_ms
 * @property {number} lost_after_ms
 * @property {number} max_rooms
 * @property {{url: string} | null} webhook
 * @property {string} [webhook_delivered_at]
 * @property {{first_failed_at: string, attempts: number, error: string, paused: boolean} | null} webhook_failure
 * @property {{instance?: string, region?: string, version?: number, closes_in_ms?: number}[]} drains
 */

/** What each page is given. @typedef {{env: string, params: Record<string, string>, caller: Key}} PageProps */

export {};
