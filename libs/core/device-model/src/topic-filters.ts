// MQTT's topics and topic filters.

export const MAX_TOPIC_BYTES = 1024;

/** A client that is sent one of these in a topic hangs up. */
export const NOT_IN_TOPICS = /[+#\p{Cc}\p{Noncharacter_Code_Point}]/u;

const fits = (text: string) =>
  text !== '' && (text.length <= MAX_TOPIC_BYTES / 3 || new TextEncoder().encode(text).length <= MAX_TOPIC_BYTES);

export const isTopic = (text: string): boolean => fits(text) && !NOT_IN_TOPICS.test(text);

export const isFilter = (text: string): boolean =>
  fits(text) && /^(([^+#/]*|\+)\/)*([^+#/]*|\+|#)$/.test(text) && !/\p{Cc}/u.test(text);

/** Those are IoT Hub's. Only their device publishes there, and only the hub answers there. */
export const isHubTopic = (topic: string): boolean =>
  /^(devices\/[^/]*\/(messages|modules)|\$iothub)(\/|$)/.test(topic);

/** A wildcard at the start stands for no topic that begins with "$". */
const passesOver = (filter: string, topic: string) => topic.startsWith('$') && /^[+#]/.test(filter);

/** Tells whether the filter matches the topic, or all that the other filter does. */
export function covers(filter: string, topic: string): boolean {
  const wanted = filter.split('/');
  const levels = topic.split('/');
  const hasRest = wanted.at(-1) === '#' && wanted.pop();
  return (
    !passesOver(filter, topic) &&
    (hasRest ? levels.length >= wanted.length : levels.length === wanted.length) &&
    wanted.every((level, index) => level === levels[index] || (level === '+' && levels[index] !== '#'))
  );
}

/** Tells whether some topic matches both filters. */
export function overlaps(first: string, second: string): boolean {
  if (passesOver(first, second) || passesOver(second, first)) return false;
  const ones = first.split('/');
  const others = second.split('/');
  for (let index = 0; ; index++) {
    const one = ones[index];
    const other = others[index];
    if (one === '#' || other === '#') return true;
    if (one === undefined || other === undefined) return one === other;
    if (one !== other && one !== '+' && other !== '+') return false;
  }
}

/** Every topic that the filter matches begins with this. */
export const prefixOf = (filter: string): string => filter.replace(/\/?#$|\+.*/s, '');
