import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError, open } from "../../core/api.js";
import { number } from "../../core/format.js";
import { html } from "../../core/html.js";
import { refresh } from "../../core/poll.js";
import { Badge } from "../../parts/badge.js";
import { CopyButton } from "../../parts/copy.js";
import { Icon } from "../../parts/icon.js";
import { Notice } from "../../parts/notice.js";
import { LogLines, MOST_LINES } from "./log-lines.js";

/** However fast a process writes, its log is drawn no more often than this. */
const DRAW_MS = 100;

const STATES = /** @type {const} */ ({
  opening: { label: "Connecting", tone: "plain", icon: "clock" },
  following: { label: "Following", tone: "good", icon: "pulse" },
  ended: { label: "Ended", tone: "plain", icon: "flat" },
  broken: { label: "Interrupted", tone: "bad", icon: "warning" },
});

/**
 * Follows a log. The API has no offsets, so each attempt reads the last lines anew, in place of those shown.
 * @param {string} route
 * @param {number} attempt
 */
function useLog(route, attempt) {
  const [text, setText] = useState(() => new LogLines().read());
  const [status, setStatus] = useState(
    /** @type {{state: keyof typeof STATES, problem?: string}} */ ({ state: "opening" }),
  );
  useEffect(() => {
    const closed = new AbortController();
    const log = new LogLines();
    let timer = 0;
    const draw = () => {
      timer = 0;
      setText(log.read());
    };
    async function follow() {
      setStatus({ state: "opening" });
      const response = await open("GET", route, {
        query: { follow: true, tail: MOST_LINES },
        signal: closed.signal,
        viaAgent: true,
      });
      setStatus({ state: "following" });
      const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
      for (let piece = await reader?.read(); piece?.value !== undefined; piece = await reader?.read()) {
        log.add(piece.value);
        timer ||= setTimeout(draw, DRAW_MS);
      }
      draw();
    }
    follow()
      .then(
        () => setStatus({ state: "ended" }),
        (error) =>
          setStatus({
            state: "broken",
            problem: error instanceof ApiError ? error.message : "The connection broke, so newer output is missing.",
          }),
      )
      // Either end is news of the process, or of usher.
      .then(() => closed.signal.aborted || refresh());
    return () => {
      closed.abort();
      clearTimeout(timer);
    };
  }, [route, attempt]);
  return { ...text, ...status };
}

/** Keeps an element scrolled to its end, until the user scrolls up, and again once they are back there. */
function useStickyEnd() {
  const element = useRef(/** @type {HTMLElement | null} */ (null));
  const place = useRef({ top: 0, sticks: true }).current;
  const [isAway, setAway] = useState(false);
  const look = () => {
    if (!element.current) return;
    const { scrollTop, scrollHeight, clientHeight } = element.current;
    place.sticks = scrollHeight - scrollTop - clientHeight < 8 || (place.sticks && scrollTop >= place.top);
    place.top = scrollTop;
  };
  const toEnd = () => {
    element.current?.scrollTo({ top: element.current.scrollHeight });
    look();
  };
  const onScroll = () => {
    look();
    setAway(!place.sticks);
  };
  // A scroll event comes a frame late, and new lines may come sooner.
  look();
  useLayoutEffect(() => void (place.sticks && toEnd()));
  return { element, isAway, toEnd, onScroll };
}

/** @param {{route: string}} props */
export function Log({ route }) {
  const [attempt, setAttempt] = useState(0);
  const { lines, before, state, problem } = useLog(route, attempt);
  const { element, isAway, toEnd, onScroll } = useStickyEnd();
  const { label, tone, icon } = STATES[state];
  /** These buttons vanish when pressed, and hand the focus to the log. @param {() => void} action */
  const thenFocus = (action) => () => {
    action();
    element.current?.focus();
  };
  return html`<section class="process-log">
    <div class="line">
      <h3>Log</h3>
      <span role="status"><${Badge} tone=${tone} icon=${icon}>${label}<//></span>
      <span class="last quiet clip">${lines.length >= MOST_LINES && `The last ${number(MOST_LINES)} lines`}</span>
      <${CopyButton} text=${lines.join("\n")} what="log" />
    </div>
    ${
      state === "broken" &&
      html`<${Notice} tone="bad">
        <span>${problem}</span>
        <button class="button small" onClick=${thenFocus(() => setAttempt(attempt + 1))}><${Icon} name="again" />Resume</button>
      <//>`
    }
    <div class="terminal">
      <div class="output mono" ref=${element} role="log" aria-live="off" aria-label="Output" tabindex="0" onScroll=${onScroll}>
        ${lines.map((line, i) => html`<div key=${before + i}>${line}</div>`)}
        ${state === "following" && lines.length === 0 && html`<p>No output yet.</p>`}
        ${state === "ended" && html`<p>The process has stopped, and this is the end of its log.</p>`}
      </div>
      ${isAway && html`<button class="button small" onClick=${thenFocus(toEnd)}><${Icon} name="down" />Go to the end</button>`}
    </div>
  </section>`;
}
