import { z } from 'zod';
import { ResourceName } from '#core/base';
import { isFilter, isHubTopic } from '#core/device-model';
import { resourceKind } from './kind.js';
import { Gateway } from './login.js';
import { StartPointInput } from './start-point.js';

export const groupOfDecoder = (decoder: string): string => `decoder-${decoder}`;

const LEVEL = /(?<=^|\/)\{\w+\}(?=\/|$)/g;

/** Gives the topic filter of a pattern such as `plant/{site}/{device}`. */
export const filterOfPattern = (pattern: string): string => pattern.replace(LEVEL, '+');

const Pattern = z
  .string()
  .refine(
    (pattern) => isFilter(filterOfPattern(pattern)) && !/[{}]/.test(filterOfPattern(pattern)),
    'Expected a topic filter in which a whole level may be a name, as in plant/{site}/{device}/#',
  )
  .refine((pattern) => !isHubTopic(pattern), "Those topics are the hub's own");

const Name = z.string().min(1).max(128);
const Template = z.string().min(1).max(512);

const FieldRule = z.union(
  [Name, z.strictObject({ from: Name.optional(), scale: z.number().optional(), offset: z.number().optional() })],
  'Expected the name that it has in the message, or an object with from, scale and offset',
);

export const DECODER_FORMATS = ['plain', 'sparkplug', 'things-stack', 'chirpstack'] as const;

export const DecoderTerms = z.strictObject({
  format: z.enum(DECODER_FORMATS).default('plain').describe('"plain" is a bare value, JSON, or CSV if it has columns.'),
  topic: Pattern.optional().describe('Such as plant/{site}/{device}/{measure}. The other formats have a default.'),
  device: Template.optional().describe(
    'Such as {site}-{name}. By default the level or column "device", or else the sender.',
  ),
  field: Template.optional().describe('The name of a bare value. By default a number is "value", and a word "text".'),
  columns: z
    .array(z.string().max(128))
    .min(1)
    .max(500)
    .optional()
    .describe('The names of the cells of a CSV line. An empty one is left out.'),
  script: z
    .string()
    .max(256 * 1024)
    .optional()
    .describe('JavaScript that defines decodeUplink.'),
  fields: z.record(Name, FieldRule).optional().describe('Renames and scales. The other fields stay as they are.'),
  tags: z.array(Name).max(50).optional().describe("The tags of the device's twin that become fields."),
  register: z
    .record(Gateway, z.int().min(1).max(100_000))
    .optional()
    .describe('How many devices each gateway may register at first sight.'),
  commandTopic: Template.optional().describe('Where the commands of a device behind a gateway are published.'),
});
export type DecoderTerms = z.output<typeof DecoderTerms>;

export const NewDecoder = z.strictObject({
  name: ResourceName.max(64 - groupOfDecoder('').length),
  ...DecoderTerms.shape,
  start: StartPointInput.default('latest').describe('Only a new decoder heeds it.'),
});
export type NewDecoder = z.output<typeof NewDecoder>;

export const DecoderChange = NewDecoder.partial({ name: true });
export type DecoderChange = z.output<typeof DecoderChange>;

const USUAL_TOPICS: Partial<Record<DecoderTerms['format'], Pick<DecoderTerms, 'topic' | 'commandTopic'>>> = {
  sparkplug: { topic: 'spBv1.0/#' },
  'things-stack': {
    topic: 'v3/{application}/devices/{device}/up',
    commandTopic: 'v3/{application}/devices/{device}/down/push',
  },
  chirpstack: {
    topic: 'application/{application}/device/{device}/event/up',
    commandTopic: 'application/{application}/device/{device}/command/down',
  },
};

/** With a topic of its own, a decoder has no default for its commands either. */
export function topicsOfDecoder({ format, topic, commandTopic }: DecoderTerms) {
  const usual = topic === undefined ? USUAL_TOPICS[format] : undefined;
  return { topic: topic ?? usual?.topic ?? '', commandTopic: commandTopic ?? usual?.commandTopic };
}

export const DECODER = resourceKind({
  name: 'decoder',
  section: 'decoders',
  path: '/api/decoders',
  schema: NewDecoder,
  change: { method: 'PUT', schema: DecoderChange },
  initial: ['start'],
  texts: ['script'],
  isConsumer: true,
});
