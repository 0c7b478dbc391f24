// Settings that are typed, and not saved yet.
/** @import { Fleet } from "../../core/types.js" */
/** @import { Amount } from "./amount.js" */
/** @import { Setting, SettingName } from "./setting-list.js" */
import { useLayoutEffect, useState } from "preact/hooks";
import { count } from "../../core/format.js";
import { html } from "../../core/html.js";
import { go, guard } from "../../core/route.js";
import { Confirm } from "../../parts/dialog.js";
import { wholeOf } from "./amount.js";
import { SETTINGS } from "./setting-list.js";

/** over is the value that it was typed over. @typedef {Amount & {over: number}} Draft */
/** @typedef {Partial<Record<SettingName, Draft>>} Drafts */
/** @typedef {{setting: Setting, value: number}} Change */

/**
 * A value that was typed back is no change, whatever another admin has set since.
 * @param {Drafts} drafts
 * @returns {Change[]}
 */
export const changesOf = (drafts) =>
  SETTINGS.flatMap((setting) => {
    const draft = drafts[setting.name];
    return draft && wholeOf(draft) !== draft.over ? { setting, value: wholeOf(draft) } : [];
  });

/** @param {{fleet: Fleet, changes: number}} props */
export function AskBeforeLeaving({ fleet: { env, name }, changes }) {
  const [link, setLink] = useState("");
  useLayoutEffect(() => {
    guard.set(({ page, params }, to) => {
      const leaves = page !== "servers" || params.fleet !== name || (params.env ?? env) !== env;
      if (leaves) setLink(to || "#/");
      return leaves;
    });
    return () => guard.set(null);
  }, [env, name]);
  const act = async () => {
    guard.set(null);
    go(link);
  };
  return (
    link &&
    html`<${Confirm} title="Leave without saving?" confirm="Discard and leave" act=${act} onClose=${() => setLink("")}>
      <p>You have changed ${count(changes, "setting")} of ${name}, and not saved.</p>
    <//>`
  );
}
