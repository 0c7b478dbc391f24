/** @import { Fleet, PageProps, Room, RoomPage, Summary } from "../../core/types.js" */

import { useRef, useState } from "preact/hooks";
import { call, path } from "../../core/api.js";
import { count, duration, number } from "../../core/format.js";
import { html } from "../../core/html.js";
import { REFRESH_MS, usePoll } from "../../core/poll.js";
import { setParams } from "../../core/route.js";
import { CopyButton } from "../../parts/copy.js";
import { Icon } from "../../parts/icon.js";
import { Refusal } from "../../parts/notice.js";
import { Empty, Loading, PageHead } from "../../parts/page.js";
import { PAGE_SIZE, Pager, usePages } from "../../parts/pager.js";
import { SearchBox } from "../../parts/search.js";
import { DeleteRoom } from "./actions.js";
import { RoomDetails } from "./details.js";
import { FILTER_NAMES, FilterChips, without } from "./filters.js";
import { NoMatch } from "./no-match.js";
import { keepPlaces } from "./order.js";
import { SummaryBar } from "./summary.js";
import { RoomTable } from "./table.js";

const NARROWING = ["q", ...FILTER_NAMES];

// How old the list of a fleet of 100,000 rooms may be; a smaller one's is younger in proportion. One reading
// serves two refreshes of every dashboard, though their clocks differ; and a new search, sort or page
// takes the last reading, and does not wait for another.
const [REFRESH_AGE_MS, QUESTION_AGE_MS] = [2 * REFRESH_MS - 1000, 3 * REFRESH_MS];

/**
 * Returns the rooms in the order in which they were first shown for a question, and, if a fresh order
 * differs from that, a function that takes it.
 * @param {Room[]} fresh
 * @param {string | undefined} question
 * @returns {[Room[], (() => void) | undefined]}
 */
function useSteadyOrder(fresh, question) {
  const shown = useRef({ question, rooms: fresh });
  const [, renderAgain] = useState({});
  const rooms = shown.current.question === question ? keepPlaces(shown.current.rooms, fresh) : fresh;
  shown.current = { question, rooms };
  const sortAgain = () => {
    shown.current.rooms = fresh;
    renderAgain({});
  };
  return [rooms, rooms.some((room, i) => room !== fresh[i]) ? sortAgain : undefined];
}

/** @param {{env: string}} props */
function HowToRegister({ env }) {
  const command = [
    `curl -H "Authorization: Bearer $USHER_KEY" \\`,
    `  ${new URL(`../v1${path`/envs/${env}`}/fleets/arena/heartbeat`, location.href)} \\`,
    `  -d '{"instance": "my-server", "rooms": [{"name": "match-1", "capacity": 8}]}'`,
  ].join("\n");
  return html`<${Empty} icon="rooms" title="No live rooms in this environment">
    <p>
      Rooms are not made here. A game server registers one by sending a heartbeat with a server key, and repeats it every few
      seconds:
    </p>
    <div class="command"><pre tabindex="0">${command}</pre><${CopyButton} text=${command} what="command" /></div>
    <p>Or have usher start the server: run <code>usher deploy</code>, and then create a room under Servers.</p>
  <//>`;
}

/** Returns the one known name that differs from what was typed in case alone. @type {(typed: string | undefined, known: string[]) => string | undefined} */
function spelled(typed, known) {
  const alike = known.filter((name) => name.toLowerCase() === typed?.toLowerCase());
  return alike.length === 1 ? alike[0] : typed;
}

/** @param {PageProps} props */
export function RoomsPage({ env, params }) {
  const query = Object.fromEntries([...NARROWING, "sort", "order"].map((name) => [name, params[name]?.trim()]));
  /** @type {Fleet[]} */
  const fleets = usePoll("", async (signal) => call("GET", path`/envs/${env}/fleets`, { signal })).data?.fleets ?? [];
  query.fleet = spelled(
    query.fleet,
    fleets.map(({ name }) => name),
  );
  /** @type {Summary | undefined} */
  const summary = usePoll(query.fleet ?? "", async (signal) =>
    call("GET", path`/envs/${env}/summary`, { query: { fleet: query.fleet, accept_age_ms: REFRESH_AGE_MS }, signal }),
  ).data;
  query.region = spelled(query.region, Object.keys(summary?.regions ?? {}));
  const pages = usePages(JSON.stringify(query));
  const question = JSON.stringify([query, pages.cursor]);
  const list = usePoll(
    question,
    /** @returns {Promise<RoomPage>} */
    async (signal) => {
      /** @type {number} */
      const accept_age_ms = list.question === question ? REFRESH_AGE_MS : QUESTION_AGE_MS;
      return call("GET", path`/envs/${env}/rooms`, {
        query: { ...query, cursor: pages.cursor, limit: PAGE_SIZE, accept_age_ms },
        signal,
      });
    },
  );
  const [rooms, sortAgain] = useSteadyOrder(list.data?.rooms ?? [], list.question);
  const [deleting, setDeleting] = useState(/** @type {Room | null} */ (null));

  const page = list.data;
  const isNarrowed = NARROWING.some((name) => params[name]);
  // The API refuses a name that nothing could have.
  const isNoName = list.error?.code === "invalid_request" && /^(region|fleet):/.test(list.error.message);
  const noMatch = html`<${NoMatch} env=${env} q=${query.q} onClear=${() => setParams(without(NARROWING))} />`;
  const about =
    summary &&
    `${count(summary.rooms, "live room")} · ${count(summary.players, "player")} · ${number(summary.held)} held`;
  return html`<${PageHead} title="Game Rooms" about=${about ? about + (params.fleet ? ` in game server ${params.fleet}` : "") : "\u00a0"} />
    <${SummaryBar} summary=${summary} params=${params} />
    <div class="card">
      <div class="toolbar">
        <${SearchBox} label="Search room, game server, instance or region" q=${params.q} />
        <${FilterChips} params=${params} />
        ${page && page.age_ms >= 2000 && html`<span class="quiet">Read ${duration(page.age_ms)} before this update</span>`}
        ${sortAgain && html`<button class="button small last" title="Rows keep their place while the list refreshes" onClick=${sortAgain}><${Icon} name="again" />Sort again</button>`}
      </div>
      ${isNoName ? noMatch : html`<${Refusal} error=${list.error} />`}
      ${!page && !list.error && html`<${Loading} />`}
      ${
        page &&
        (page.total > 0 || isNarrowed) &&
        html`<${RoomTable} question=${list.question} rooms=${rooms} readAt=${list.at - page.age_ms} params=${params} fleets=${fleets.map(({ name }) => name)} onDelete=${setDeleting} />`
      }
      ${page?.total === 0 && (isNarrowed ? noMatch : html`<${HowToRegister} env=${env} />`)}
      ${page && page.total > 0 && html`<${Pager} pages=${pages} shown=${rooms.length} total=${page.total} next=${page.next_cursor} />`}
    </div>
    ${params.room && html`<${RoomDetails} key=${params.room} env=${env} id=${params.room} onClose=${() => setParams({ room: "" })} />`}
    ${deleting && html`<${DeleteRoom} env=${env} room=${deleting} onClose=${() => setDeleting(null)} />`}`;
}
