import { z } from 'zod';
import type { LogPosition } from '#core/events';
import { isHubTopic, isTopic, MAX_TOPIC_BYTES } from './topic-filters.js';

const Label = z
  .string()
  .min(1)
  .max(128)
  .refine((text) => text.isWellFormed() && !/\p{Cc}/u.test(text), 'Expected no control characters');

/** Properties travel in an MQTT topic, where escapes can triple their length. */
const MAX_PROPERTY_BYTES = 8 * 1024;

export const TextProperties = z
  .record(z.string().min(1), z.string())
  .refine(
    (properties) => new TextEncoder().encode(Object.entries(properties).join()).length <= MAX_PROPERTY_BYTES,
    `Expected at most ${MAX_PROPERTY_BYTES} bytes of properties`,
  );

export const Topic = z
  .string()
  .regex(/^(?!\$)[^+#\p{Cc}\p{Cs}]{1,256}$/u, 'Expected an MQTT topic of up to 256 characters, with no wildcard');

/** This is where a job or a processor may publish. */
export const PublishTopic = z
  .string()
  .refine(
    (topic) => isTopic(topic) && topic.isWellFormed(),
    `Expected an MQTT topic of up to ${MAX_TOPIC_BYTES} bytes, with no wildcard`,
  )
  .refine((topic) => !isHubTopic(topic), "That topic is the hub's own. Send the device a command");

export const MAX_COMMAND_TTL_SECONDS = 172_800;

export const CommandSettings = z.strictObject({
  messageId: Label.optional().describe('A repeated id is one command.'),
  key: Label.optional().describe('Replaces the commands still queued under this key.'),
  ttlSeconds: z.number().positive().max(MAX_COMMAND_TTL_SECONDS).optional(),
  properties: TextProperties.optional(),
  topic: Topic.optional().describe('For a device with a topic profile.'),
});

/** This is what a processor or job says of why it sent a command. The device gets none of it. */
export const CommandGrounds = z.strictObject({
  explanation: z.string().max(1000).optional(),
  windowSeconds: z.number().positive().max(31_622_400).optional(),
});
export type CommandGrounds = z.output<typeof CommandGrounds>;

/** This is a command on its way into a device's queue. */
export interface CommandRequest extends z.output<typeof CommandSettings>, CommandGrounds {
  readonly deviceId: string;
  readonly body: Buffer;
  readonly isJson: boolean;
  readonly minGapSeconds?: number;
  /** Stands in for `explanation`, and is called only if the command is not held back. */
  readonly explain?: () => string;
  /** Outranks `ttlSeconds`. */
  readonly expiresAtMs?: number;
  /** These are the outcomes that the sender wants as feedback. */
  readonly ack?: 'positive' | 'negative' | 'full';
  readonly cause?: LogPosition & { readonly arrivalMs: number };
}
