/** @import { Amount } from "./amount.js" */
/** @import { Setting, SettingName } from "./setting-list.js" */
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
import { GROUPS, SETTINGS } from "./setting-list.js";
import { Webhook } from "./webhook.js";

/** What has been typed over the settings in force. @typedef {Partial<Record<SettingName, Amount>>} Drafts */

/** @param {Setting} setting */
const isTime = (setting) => setting.name.endsWith("_ms");

/** @type {(setting: Setting, value: number) => Amount} */
const amountOf = (setting, value) => (isTime(setting) ? timeAmount(value) : { text: String(value), unit: 1 });

/** @type {(setting: Setting, value: number) => string} */
const inWords = (setting, value) => (value === 0 && setting.zero) || (isTime(setting) ? timeInWords : number)(value);

/** @param {{setting: Setting, value: number, draft?: Amount, onChange: (amount: Amount) => void}} props */
function Row({ setting, value, draft, onChange }) {
  const { name, label, about, standard, zero } = setting;
  const typed = draft ? wholeOf(draft) : value;
  const reset = () => {
    onChange(amountOf(setting, standard));
    document.getElementById(name)?.focus();
  };
  const control = html`<${AmountField}
    id=${name}
    aria-describedby=${`${name}-about`}
    aria-invalid=${Number.isNaN(typed)}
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
  const [{ busy, problem }, setState] = useState({ busy: false, problem: "" });
  // The answer to a save stands until the next refresh, or the old values would show again for a moment.
  const [saved, setSaved] = useState({ fleet: polled, at: 0 });
  const fleet = saved.at > readAt ? saved.fleet : polled;
  const changes = SETTINGS.flatMap((setting) => {
    const draft = drafts[setting.name];
    return draft && wholeOf(draft) !== fleet[setting.name] ? { setting, value: wholeOf(draft) } : [];
  });

  /** @param {SubmitEvent} event */
  async function save(event) {
    event.preventDefault();
    if (busy || changes.length === 0) return;
    const bad = changes.find(({ value }) => Number.isNaN(value))?.setting;
    if (bad) {
      const wanted = isTime(bad)
        ? "a time from 0 up, such as 15 or 1.5, no finer than a millisecond"
        : "a whole number from 0 up";
      document.getElementById(bad.name)?.focus();
      return setState({ busy: false, problem: `${bad.label} needs ${wanted}.` });
    }
    setState({ busy: true, problem: "" });
    const body = Object.fromEntries(
      changes.map(({ setting, value }) => [setting.name, value === setting.standard ? null : value]),
    );
    try {
      setSaved({ fleet: await call("PATCH", fleetPath(fleet), { body }), at: Date.now() });
      // What was typed during the save stays.
      const sent = Object.values(drafts);
      setDrafts((now) => Object.fromEntries(Object.entries(now).filter(([, draft]) => !sent.includes(draft))));
      setState({ busy: false, problem: "" });
      toast(`Saved ${count(changes.length, "setting")} of ${fleet.name}.`);
      refresh();
    } catch (error) {
      setState({ busy: false, problem: messageOf(error) });
    }
  }
  const discard = () => {
    setDrafts(() => ({}));
    setState({ busy, problem: "" });
  };

  const about = may("admin") ? "They apply to live rooms too." : "Only an admin key can change them.";
  const isClean = changes.length === 0;
  return html`<${Panel} title="Room settings" about=${about}>
      <form class="settings" aria-busy=${busy} onSubmit=${save}>
        ${GROUPS.map(
          ({ title, settings }) => html`<div key=${title} role="group" aria-label=${title}>
            <h3>${title}</h3>
            ${settings.map(
              (setting) => html`<${Row}
                key=${setting.name}
                setting=${setting}
                value=${fleet[setting.name]}
                draft=${drafts[setting.name]}
                onChange=${(/** @type {Amount} */ amount) => setDrafts((now) => ({ ...now, [setting.name]: amount }))}
              />`,
            )}
          </div>`,
        )}
        ${
          may("admin") &&
          html`<div class=${isClean ? "save-bar" : "save-bar pinned"}>
            ${problem && !isClean && html`<${Notice} tone="bad">${problem}<//>`}
            <span class="quiet" role="status">${isClean ? "No changes" : `${changes.length} not saved`}</span>
            <button type="button" class="button last" aria-disabled=${isClean} onClick=${discard}>Discard</button>
            <button class="button primary" aria-disabled=${isClean}>Save changes</button>
          </div>`
        }
      </form>
    <//>
    <${Webhook} fleet=${fleet} readAt=${readAt} />`;
}
