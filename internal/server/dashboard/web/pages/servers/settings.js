/** @import { Amount } from "./amount.js" */
/** @import { Draft, Drafts } from "./drafts.js" */
/** @import { Setting } from "./setting-list.js" */
/** @import { SectionProps } from "./types.js" */

import { useState } from "preact/hooks";
import { call, messageOf } from "../../core/api.js";
import { count, number } from "../../core/format.js";
import { html } from "../../core/html.js";
import { refresh } from "../../core/poll.js";
import { may } from "../../core/session.js";
import { Notice, toast } from "../../parts/notice.js";
import { AmountField, timeAmount, timeInWords, wholeOf } from "./amount.js";
import { fleetPath, Panel } from "./common.js";
import { changesOf } from "./drafts.js";
import { ConfirmEffects, effectsOf } from "./setting-effects.js";
import { GROUPS, SETTINGS } from "./setting-list.js";
import { Webhook } from "./webhook.js";

/** @param {Setting} setting */
const isTime = (setting) => setting.name.endsWith("_ms");

/** @type {(setting: Setting, value: number) => Amount} */
const amountOf = (setting, value) => (isTime(setting) ? timeAmount(value) : { text: String(value), unit: 1 });

/** @type {(setting: Setting, value: number) => string} */
const inWords = (setting, value) => (value === 0 && setting.zero) || (isTime(setting) ? timeInWords : number)(value);

/** Returns a refusal in the form's own labels and units, and the settings that it names. @param {string} refusal */
function explain(refusal) {
  const named = SETTINGS.filter(({ name }) => refusal.includes(name));
  const range = /from (\d+) to (\d+)/.exec(refusal);
  const [first] = named;
  if (first && range) {
    const [least, most] = [range[1], range[2]].map((n) => (isTime(first) ? timeInWords : number)(Number(n)));
    return {
      problem: `${first.label} must be from ${least} to ${most}${first.zero && range[1] !== "0" ? `, or 0 for ${first.zero}` : ""}.`,
      named,
    };
  }
  const problem = named.reduce((text, { name, label }) => text.replace(name, label), refusal);
  return {
    problem: named.length > 0 ? problem.replace(/\((\d+)\)/g, (_, ms) => `(${timeInWords(Number(ms))})`) : problem,
    named,
  };
}

/** @param {{setting: Setting, value: number, draft?: Draft, isRefused: boolean, onChange: (draft: Draft) => void}} props */
function Row({ setting, value, draft: kept, isRefused, onChange: keep }) {
  const { name, label, about, standard, zero } = setting;
  const draft = kept && (wholeOf(kept) !== kept.over || kept.over === value) ? kept : undefined;
  /** @param {Amount} amount */
  const onChange = (amount) => keep({ ...amount, over: value });
  const typed = draft ? wholeOf(draft) : value;
  const reset = () => {
    onChange(amountOf(setting, standard));
    document.getElementById(name)?.focus();
  };
  const control = html`<${AmountField}
    id=${name}
    aria-describedby=${`${name}-about`}
    aria-invalid=${isRefused || Number.isNaN(typed)}
    label=${label}
    amount=${draft ?? amountOf(setting, value)}
    isTime=${isTime(setting)}
    onChange=${onChange}
  />`;
  const editable = may("admin");
  return html`<div class="setting">
    <div>
      ${editable ? html`<label for=${name}>${label}</label>` : html`<strong>${label}</strong>`} <code class="quiet">${name}</code>
      <span class="under" id=${`${name}-about`}>${about}${editable && zero && ` 0 means ${zero}.`}</span>
    </div>
    ${editable ? control : html`<p>${inWords(setting, value)}</p>`}
    <div class="standing">
      ${typed === standard && html`<span class="under">Default</span>`}
      ${
        typed !== standard &&
        (editable
          ? html`<button type="button" class="reset" onClick=${reset}>Use default: ${inWords(setting, standard)}<span class="unseen">, for ${label}</span></button>`
          : html`<span class="under">Default: ${inWords(setting, standard)}</span>`)
      }
      ${typed !== value && html`<span class="under">Not saved. In force: ${inWords(setting, value)}</span>`}
    </div>
  </div>`;
}

/** @param {SectionProps & {drafts: Drafts, setDrafts: (change: (drafts: Drafts) => Drafts) => void}} props */
export function Settings({ fleet: polled, readAt, drafts, setDrafts }) {
  const [{ busy, problem, named, effects }, setState] = useState(
    /** @type {{busy?: boolean, problem?: string, named?: Setting[], effects?: string[]}} */ ({}),
  );
  // The answer to a save stands until the next refresh, or the old values would show again for a moment.
  const [saved, setSaved] = useState({ fleet: polled, at: 0 });
  const fleet = saved.at > readAt ? saved.fleet : polled;
  const changes = changesOf(drafts);

  /** @param {{problem: string, named: Setting[]}} refusal */
  function refuse(refusal) {
    setState(refusal);
    const field = refusal.named.find(({ name }) => drafts[name]);
    setTimeout(() => field && document.getElementById(field.name)?.focus());
  }

  async function save() {
    const body = Object.fromEntries(
      changes.map(({ setting, value }) => [setting.name, value === setting.standard ? null : value]),
    );
    try {
      setSaved({ fleet: await call("PATCH", fleetPath(fleet), { body }), at: Date.now() });
    } catch (error) {
      return refuse(explain(messageOf(error)));
    }
    // What was typed during the save stays.
    const sent = Object.values(drafts);
    setDrafts((now) => Object.fromEntries(Object.entries(now).filter(([, draft]) => !sent.includes(draft))));
    setState({});
    toast(`Saved ${count(changes.length, "setting")} of ${fleet.name}.`);
    refresh();
  }

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (busy || changes.length === 0) return;
    const bad = changes.find(({ value }) => Number.isNaN(value))?.setting;
    if (bad) {
      const wanted = isTime(bad)
        ? "a time from 0 up, such as 15 or 1.5, no finer than a millisecond"
        : "a whole number from 0 up";
      return refuse({ problem: `${bad.label} needs ${wanted}.`, named: [bad] });
    }
    setState({ busy: true });
    try {
      const effects = await effectsOf(await call("GET", fleetPath(fleet)), changes);
      return effects.length > 0 ? setState({ effects }) : save();
    } catch (error) {
      setState({ problem: `Nothing was saved: ${messageOf(error)}` });
    }
  }
  const discard = () => {
    if (busy) return;
    setDrafts(() => ({}));
    setState({});
  };

  const about = may("admin") ? "They apply to live rooms too." : "Only an admin can change them.";
  const isClean = changes.length === 0;
  return html`<${Panel} title="Room settings" about=${about}>
      <form class="settings" aria-busy=${busy} onSubmit=${submit}>
        ${GROUPS.map(
          ({ title, settings }) => html`<div key=${title} role="group" aria-label=${title}>
            <h3>${title}</h3>
            ${settings.map(
              (setting) => html`<${Row}
                key=${setting.name}
                setting=${setting}
                value=${fleet[setting.name]}
                draft=${drafts[setting.name]}
                isRefused=${Boolean(named?.includes(setting) && drafts[setting.name])}
                onChange=${(/** @type {Draft} */ draft) => setDrafts((now) => ({ ...now, [setting.name]: draft }))}
              />`,
            )}
          </div>`,
        )}
        ${
          may("admin") &&
          html`<div class=${isClean ? "save-bar" : "save-bar pinned"}>
            ${problem && !isClean && html`<${Notice} tone="bad">${problem}<//>`}
            <span class="quiet" role="status">${busy ? "Saving…" : isClean ? "No changes" : `${changes.length} not saved`}</span>
            <button type="button" class="button last" aria-disabled=${isClean} onClick=${discard}>Discard</button>
            <button class="button primary" aria-disabled=${isClean}>Save changes</button>
          </div>`
        }
      </form>
    <//>
    ${effects && html`<${ConfirmEffects} fleet=${fleet} effects=${effects} act=${save} onClose=${() => setState((now) => ({ ...now, effects: undefined }))} />`}
    <${Webhook} fleet=${fleet} readAt=${readAt} />`;
}
