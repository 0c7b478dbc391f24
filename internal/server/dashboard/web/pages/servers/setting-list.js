/** @typedef {Extract<keyof import("../../core/types.js").Fleet, `${string}_ms` | "max_rooms">} SettingName */

/**
 * @typedef {object} Setting
 * @property {SettingName} name
 * @property {string} label
 * @property {string} about
 * @property {number} standard the default, which the API does not tell
 * @property {string} [zero] what 0 means
 */

/** @type {{title: string, settings: Setting[]}[]} */
export const GROUPS = [
  {
    title: "Heartbeat",
    settings: [
      {
        name: "beat_interval_ms",
        label: "Beat interval",
        about: "How often a server is asked to beat.",
        standard: 5000,
      },
      {
        name: "stale_after_ms",
        label: "Stale after",
        about: "A room silent for this long takes no players. Longer than the beat interval.",
        standard: 15_000,
      },
      {
        name: "remove_after_ms",
        label: "Remove after",
        about: "A room silent for this long is removed. No shorter than the time until it is stale.",
        standard: 30_000,
      },
      {
        name: "lost_after_ms",
        label: "Lost after",
        about: "A hosted process whose machine is silent for this long is lost.",
        standard: 300_000,
      },
    ],
  },
  {
    title: "Seats",
    settings: [
      { name: "hold_ms", label: "Hold", about: "How long a reserved seat waits for its player.", standard: 15_000 },
      {
        name: "admit_ms",
        label: "Admission",
        about: "How long an admitted player has to show up in a beat.",
        standard: 30_000,
      },
      {
        name: "reconnect_ms",
        label: "Reconnect",
        about: "How long a dropped player's seat is held for them.",
        standard: 0,
        zero: "not held",
      },
    ],
  },
  {
    title: "Lifetime",
    settings: [
      {
        name: "room_lifetime_ms",
        label: "Room lifetime",
        about: "At this age a room drains.",
        standard: 0,
        zero: "never",
      },
      {
        name: "drain_ms",
        label: "Drain time",
        about: "This long after its lifetime, a room is closed.",
        standard: 60_000,
        zero: "at once",
      },
      {
        name: "empty_timeout_ms",
        label: "Empty timeout",
        about: "A room with no seat taken for this long is closed.",
        standard: 0,
        zero: "never",
      },
      {
        name: "suspended_ttl_ms",
        label: "Keep suspended",
        about: "A room suspended for this long is destroyed.",
        standard: 604_800_000,
        zero: "never",
      },
    ],
  },
  {
    title: "Limit",
    settings: [
      {
        name: "max_rooms",
        label: "Most rooms",
        about: "Live and suspended rooms together.",
        standard: 0,
        zero: "no limit",
      },
    ],
  },
];

export const SETTINGS = GROUPS.flatMap(({ settings }) => settings);
