/** @import { RoomPage } from "../../core/types.js" */
import { call, path } from "../../core/api.js";
import { count } from "../../core/format.js";
import { html } from "../../core/html.js";
import { usePoll } from "../../core/poll.js";
import { href } from "../../core/route.js";
import { Empty } from "../../parts/page.js";

const MOST_NAMED = 5;

/** Points to the players and the suspended rooms that a search would find. @param {{env: string, q: string}} props */
function Elsewhere({ env, q }) {
  const { data, question } = usePoll(q, async (signal) => {
    /** @type {[{total: number}, RoomPage]} */
    const [players, suspended] = await Promise.all([
      call("GET", path`/envs/${env}/players`, { query: { q, limit: 1 }, signal }),
      call("GET", path`/envs/${env}/rooms`, {
        query: { q, status: "suspended", sort: "name", limit: MOST_NAMED },
        signal,
      }),
    ]);
    return { players: players.total, suspended };
  });
  if (!data || question !== q) return null;
  const more = data.suspended.total - MOST_NAMED;
  return html`${data.players > 0 && html`<a href=${href("players", { q })}>Show ${count(data.players, "player")} with such an id</a>`}
    ${data.suspended.rooms.map(({ id, fleet }) => html`<a key=${id} href=${href("servers", { fleet, section: "suspended", room: id })}>${id} is suspended</a>`)}
    ${more > 0 && html`<p>${count(more, "more suspended room")} can be found under Servers.</p>`}`;
}

/** @param {{env: string, q?: string, onClear: () => void}} props */
export const NoMatch = ({ env, q, onClear }) =>
  html`<${Empty} icon="search" title="No room matches">
    ${q && html`<${Elsewhere} env=${env} q=${q} />`}
    <button class="button" onClick=${onClear}>Clear search and filters</button>
  <//>`;
