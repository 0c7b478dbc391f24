// The replies of the API that only this page reads. docs/openapi.yaml describes them.

/** @typedef {{used: number, free: number}} Usage */

/**
 * @typedef {object} Machine
 * @property {string} id
 * @property {string} region
 * @property {string} runtime
 * @property {string} host
 * @property {string} [env]
 * @property {string} [fleet]
 * @property {"fresh" | "stale"} heartbeat
 * @property {boolean} draining
 * @property {string} last_contact_at
 * @property {number} processes
 * @property {number} [waiting]
 * @property {{cpu: number, memory_mb: number}} load
 * @property {Usage} ports
 * @property {Usage} cpu
 * @property {Usage} memory_mb
 */

/**
 * @typedef {object} Deployment
 * @property {number} version
 * @property {"current" | "pending" | "failed" | "inactive"} status
 * @property {string} created_at
 * @property {string} created_by
 * @property {string | null} activated_at
 * @property {number} processes
 * @property {{at: string, count: number, process: string, error: string} | null} failure
 * @property {string[]} command
 * @property {string} [image]
 * @property {string} [build]
 * @property {string} [base_image]
 * @property {number} [port]
 * @property {string} transport
 * @property {{name: string, port?: number, transport: string}[]} extra_ports
 * @property {number} rooms_per_process
 * @property {number} capacity
 * @property {number} start_timeout_ms
 * @property {number} idle_timeout_ms
 * @property {number} stop_grace_ms
 * @property {"destroy" | "suspend"} on_crash
 * @property {Record<string, string>} [env]
 * @property {number} cpu
 * @property {number} memory_mb
 * @property {Record<string, number>} warm
 * @property {number} [warm_percent]
 * @property {number} [warm_max]
 * @property {number} max_processes
 * @property {Record<string, string>} labels
 */

/**
 * @typedef {object} Process
 * @property {string} id
 * @property {"starting" | "running" | "stopping" | "stopped"} status
 * @property {string} region
 * @property {string} machine
 * @property {number} version
 * @property {string} host
 * @property {number} port
 * @property {string} transport
 * @property {number} rooms
 * @property {number} connections
 * @property {number} cpu
 * @property {number} memory_mb
 * @property {boolean} warm
 * @property {string} [waiting]
 * @property {string} created_at
 * @property {string | null} stopped_at
 * @property {number | null} exit_code
 * @property {string | null} stop_reason
 * @property {string} [error]
 */

/** What each section of a game server is given. @typedef {{fleet: import("../../core/types.js").Fleet, readAt: number, params: Record<string, string>}} SectionProps */

export {};
