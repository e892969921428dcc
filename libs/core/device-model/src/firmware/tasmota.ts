import { after, isRelay, objectIn, relayName, type Answer, type Dialect } from './dialect.js';

const WORDS = new Map(Object.entries({ 0: 'off', false: 'off', 1: 'on', true: 'on', 2: 'toggle' }));
const SWITCHING = ['on', 'off', 'toggle'];

/** `POWER` and `POWER1` are both the first relay, and `POWER0` stands for all. */
function relayOf(name: string): string | undefined {
  const [, digits] = /^power(\d*)$/i.exec(name) ?? [];
  const relay = digits === '' ? 1 : Number(digits);
  return isRelay(relay) ? relayName(relay) : undefined;
}

/** It takes 1 and answers ON, for relays and for settings alike. */
function wordOf(text: string): string {
  const lower = text.trim().toLowerCase();
  return WORDS.get(lower) ?? lower;
}

function answerOf(members: [string, unknown][], isReply: boolean): Answer {
  const values: [string, string][] = [];
  const reported: [string, string][] = [];
  for (const [name, value] of members) {
    if (typeof value !== 'string' && typeof value !== 'number') continue;
    const relay = relayOf(name);
    const word = wordOf(String(value));
    if (relay && (word === 'on' || word === 'off')) reported.push([relay, word]);
    else if (isReply && !relay) values.push([`tasmota ${name.toLowerCase()}`, String(value).toLowerCase()]);
  }
  return { values: Object.fromEntries([...values, ...reported]), reported: Object.fromEntries(reported) };
}

/** It replies under `RESULT`, or under the command's name after `SetOption4 1`. A relay also has a topic with a bare word. */
export const tasmota = (own: string): Dialect => ({
  answerIn(topic, body) {
    const name = after(`stat/${own}/`, topic);
    if (name === undefined && topic !== `tele/${own}/STATE`) return undefined;
    const text = body.toString();
    const isBare = name !== undefined && relayOf(name) && !text.startsWith('{');
    return answerOf(isBare ? [[name, text]] : Object.entries(objectIn(text)), name !== undefined);
  },

  expectationsOf({ topic, body }) {
    if (!topic.startsWith('cmnd/')) return [];
    const name = topic.slice(topic.lastIndexOf('/') + 1);
    const relay = relayOf(name);
    const subject = relay ?? `tasmota ${name.toLowerCase()}`;
    const word = wordOf(body);
    if (word === '') return [{ subject }];
    if (relay) return SWITCHING.includes(word) ? [{ subject, value: word }] : [];
    return [body.trim().toLowerCase(), word].map((value) => ({ subject, value }));
  },

  switching: (relay, state) => ({ topic: `cmnd/${own}/POWER${relay === 1 ? '' : relay}`, body: state.toUpperCase() }),
});
