import { blamesItems, post, Refusal } from '#streams/outbox';
import { fillJson } from '../messages/template.js';
import type { Target } from './target.js';

/** It posts arrays of notices. With a template it posts each notice alone, as other services' APIs expect. */
export const webhook: Target<'webhook'> = {
  unitOf: ({ template }) => (template === undefined ? 'batch' : 'notice'),
  urlOf: ({ url }) => url,
  isJson: () => true,

  async send(target, { wording, notices, addresses, requestId }) {
    const items = notices.map((notice) => fillJson(wording, notice)).join();
    const body = wording.template === undefined ? `[${items}]` : items;
    const { status } = await post({ ...target, addresses, requestId, contentType: 'application/json', body });
    if (status >= 300) throw new (blamesItems(status) ? Refusal : Error)(`It answered ${status}.`);
  },
};
