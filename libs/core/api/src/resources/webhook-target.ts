import { z } from 'zod';

const OWN_HEADER = /^(host|connection|content-.*|transfer-encoding|idempotency-key|expect|upgrade)$/i;

export const WebhookTarget = z.strictObject({
  url: z.url({ protocol: /^https?$/, error: 'Expected an http or https address' }).max(8192),
  headers: z
    .record(
      z
        .string()
        .regex(/^[\w-]+$/)
        .refine((name) => !OWN_HEADER.test(name), 'The hub sets this header'),
      z.string().regex(/^[\x20-\x7e]{0,8192}$/, 'Expected printable ASCII'),
    )
    .optional(),
});
export type WebhookTarget = z.output<typeof WebhookTarget>;
