/** @import { PageProps } from "../../core/types.js" */
/** @import { Player } from "./seats.js" */
import { call, path } from "../../core/api.js";
import { html } from "../../core/html.js";
import { usePoll } from "../../core/poll.js";
import { href, setParams } from "../../core/route.js";
import { Refusal } from "../../parts/notice.js";
import { Empty, Loading, PageHead } from "../../parts/page.js";
import { PAGE_SIZE, Pager, usePages } from "../../parts/pager.js";
import { SearchBox } from "../../parts/search.js";
import { PlayerDetails } from "./details.js";
import { PlayerTable } from "./table.js";

const NoPlayers = () =>
  html`<${Empty} icon="players" title="No players in this environment">
    <p>
      A player shows here once a matchmaker reserves a seat for them, or a game server lists them under <code>players</code> in
      its heartbeat. A server that sends only <code>player_count</code> names nobody.
    </p>
    <a class="button" href=${href("rooms")}>Go to Game Rooms</a>
  <//>`;

const NoMatch = () =>
  html`<${Empty} icon="search" title="No player matches">
    <p>Only players who have a seat or a removal are listed. Try a shorter part of the id, or another environment.</p>
    <button class="button" onClick=${() => setParams({ q: "" })}>Clear search</button>
  <//>`;

/** @param {PageProps} props */
export function PlayersPage({ env, params: { q = "", player } }) {
  const pages = usePages(q);
  const { data: page, error } = usePoll(
    JSON.stringify([q, pages.cursor]),
    /** @returns {Promise<{players: Player[], total: number, next_cursor: string | null}>} */
    async (signal) =>
      call("GET", path`/envs/${env}/players`, { query: { q, cursor: pages.cursor, limit: PAGE_SIZE }, signal }),
  );
  return html`<${PageHead} title="Players" about="Everyone who has a seat in a room, or was removed from one." />
    <div class="card">
      <div class="toolbar"><${SearchBox} label="Search by player id" q=${q} /></div>
      <${Refusal} error=${error} />
      ${!page && !error && html`<${Loading} />`}
      ${page?.total === 0 && (q ? html`<${NoMatch} />` : html`<${NoPlayers} />`)}
      ${
        page &&
        page.total > 0 &&
        html`<${PlayerTable} players=${page.players} chosen=${player} />
          <${Pager} pages=${pages} shown=${page.players.length} total=${page.total} next=${page.next_cursor} />`
      }
    </div>
    ${player && html`<${PlayerDetails} key=${player} env=${env} player=${player} onClose=${() => setParams({ player: "" })} />`}`;
}
