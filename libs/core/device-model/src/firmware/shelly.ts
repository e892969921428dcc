import { isJsonObject, type JsonObject } from '#core/base';
import { after, isRelay, objectIn, relayName, type Answer, type Dialect, type Expectation } from './dialect.js';

/** The first generation says `overpower` when it has switched itself off. */
const FIRST_STATES = new Map(Object.entries({ on: 'on', off: 'off', overpower: 'off' }));

/** Shelly counts from 0. */
function relayAt(id: unknown): string | undefined {
  const relay = /^\d+$/.test(String(id)) ? Number(id) + 1 : 0;
  return isRelay(relay) ? relayName(relay) : undefined;
}

function relaysAnswer(states: [id: string | undefined, state: string | undefined][], generation: number) {
  const known = states.flatMap(([id, state]): [string, string][] => {
    const relay = relayAt(id);
    return relay && state ? [[relay, state]] : [];
  });
  const values = Object.fromEntries(known);
  return known.length > 0 ? { values, reported: { ...values, generation } } : undefined;
}

const stateOf = (isOn: unknown) => (isOn === true ? 'on' : isOn === false ? 'off' : undefined);

const statusAnswer = (components: unknown): Answer | undefined =>
  relaysAnswer(
    Object.entries(isJsonObject(components) ? components : {}).map(([name, status]) => [
      after('switch:', name),
      isJsonObject(status) ? stateOf(status.output) : undefined,
    ]),
    2,
  );

/** A request says in `src` where its reply goes. */
const replySubject = (topic: string, id: unknown) => `${topic} ${JSON.stringify(id)}`;

function replyAnswer(topic: string, reply: JsonObject): Answer | undefined {
  if (!('result' in reply || 'error' in reply)) return undefined;
  const value = reply.error ? JSON.stringify(reply.error).toLowerCase() : 'done';
  return { values: { [replySubject(topic, reply.id)]: value }, reported: {} };
}

function requestExpectations({ id, src, method, params }: JsonObject): Expectation[] {
  const reply = typeof src === 'string' ? [{ subject: replySubject(`${src}/rpc`, id), value: 'done' }] : [];
  if (typeof method !== 'string' || method.toLowerCase() !== 'switch.set' || !isJsonObject(params)) return reply;
  const subject = relayAt(JSON.stringify(params.id));
  const value = stateOf(params.on);
  return subject && value ? [...reply, { subject, value }] : reply;
}

const isFirst = (reported: JsonObject) => reported.generation === 1;

/** The first generation speaks under `shellies/` in bare words. Later ones speak JSON. */
export const shelly = (own: string): Dialect => ({
  answerIn(topic, body) {
    const firstId = after(`shellies/${own}/relay/`, topic);
    if (firstId !== undefined) return relaysAnswer([[firstId, FIRST_STATES.get(body.toString())]], 1);
    const component = after(`${own}/status/`, topic);
    if (component?.startsWith('switch:')) return statusAnswer({ [component]: objectIn(body.toString()) });
    if (topic === `${own}/status`) return statusAnswer(objectIn(body.toString()));
    if (topic === `${own}/events/rpc`) return statusAnswer(objectIn(body.toString()).params);
    return topic.endsWith('/rpc') ? replyAnswer(topic, objectIn(body.toString())) : undefined;
  },

  expectationsOf({ topic, body }) {
    if (topic === `${own}/rpc`) return requestExpectations(objectIn(body));
    const firstId = /^(\d+)\/command$/.exec(after(`shellies/${own}/relay/`, topic) ?? '')?.[1];
    const subject = relayAt(firstId ?? after(`${own}/command/switch:`, topic));
    if (!subject) return [];
    if (body === 'status_update') return [{ subject }];
    // After a comma come the seconds until it switches back.
    const [, value] = /^(on|off|toggle)(,|$)/.exec(body) ?? [];
    return value ? [{ subject, value }] : [];
  },

  switching: (relay, body, reported) => ({
    topic: isFirst(reported) ? `shellies/${own}/relay/${relay - 1}/command` : `${own}/command/switch:${relay - 1}`,
    body,
  }),

  inquiry: (relay, reported) =>
    isFirst(reported) ? undefined : { topic: `${own}/command/switch:${relay - 1}`, body: 'status_update' },
});
