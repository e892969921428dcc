import { fillJson, fillText, looksLikeJson } from '../messages/template.js';
import type { Target } from './target.js';

/** Each notice is a message on a topic of the hub's own broker. */
export const mqtt: Target<'mqtt'> = {
  unitOf: () => 'batch',
  isJson: looksLikeJson,

  send({ topic }, { wording, notices, publish }) {
    const fill = wording.template === undefined || looksLikeJson(wording.template) ? fillJson : fillText;
    const payloads = notices.map((notice) => fill(wording, notice));
    return publish(topic, payloads);
  },
};
