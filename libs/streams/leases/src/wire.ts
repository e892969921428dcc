// A checkpoint store's calls and answers as JSON, for hosts outside the hub.
import { z } from 'zod';
import { StreamName } from '#core/base';
import { CommandGrounds, CommandSettings, PublishTopic, TextProperties } from '#core/device-model';
import { isBackfill, MQTT_MESSAGES, OpenStream, propertiesOf, type EventList } from '#core/events';
import {
  EffectList,
  type Caused,
  type CommandEffect,
  type EventsEffect,
  type PatchEffect,
  type PublishEffect,
} from './effects.js';
import { MAX_CLIENT_ID_LENGTH, MAX_TWINS_A_READ, type DeviceTwin } from './processor/twins.js';

const Bytes = z.codec(z.string(), z.instanceof(Buffer), {
  decode: (text) => Buffer.from(text, 'base64'),
  encode: (bytes) => bytes.toString('base64'),
});
const Count = z.int().min(0);
const Small = Count.max(2 ** 31 - 1);
const TimeMs = Count.max(8e15);
const Place = { stream: StreamName, partition: Small, offset: z.int() };

/** No worker of the hub has such an id. */
export const OUTSIDE_WORKER_PREFIX = 'sdk-';
const WorkerId = z
  .string()
  .max(200)
  .regex(new RegExp(`^${OUTSIDE_WORKER_PREFIX}[\\w.-]+$`));
const Lease = z.object({ groupId: Count, task: Small, epoch: Count });
const Position = z.object({ ...Place, offset: Count, liveFrom: Count, origins: z.record(z.string(), z.number()) });
const LogRecord = z.object({ ...Place, arrivalMs: TimeMs, key: Bytes.nullable(), headers: Bytes, body: Bytes });

const Cause = z.object({ ...Place, arrivalMs: TimeMs }).optional();

const Command = z.object({
  ...CommandSettings.shape,
  ...CommandGrounds.shape,
  deviceId: z.string(),
  body: Bytes,
  isJson: z.boolean(),
  minGapSeconds: z.number().nonnegative().optional(),
  cause: Cause,
});

const Emit = z.object({
  stream: OpenStream,
  key: Bytes.nullable(),
  body: Bytes,
  properties: z
    .array(z.tuple([z.string(), z.string()]))
    .refine((pairs) => TextProperties.safeParse(Object.fromEntries(pairs)).success),
  backfill: z.boolean(),
  cause: z.object({ arrivalMs: TimeMs }).optional(),
});

const ByKind = z.object({
  number: Count,
  positions: z.array(Position),
  state: z.array(z.tuple([z.string().refine((key) => Buffer.byteLength(key) <= 1024), Bytes.nullable()])),
  commands: z.array(Command),
  withheldCommands: Small,
  desiredPatches: z.array(z.object({ clientId: z.string(), patch: z.string() })),
  withheldPatches: Small,
  emits: z.array(Emit),
  publishes: z.array(z.object({ topic: PublishTopic, body: Bytes, retain: z.boolean(), cause: Cause })).default([]),
  withheldPublishes: Small.default(0),
  deadLetters: z.array(z.object({ record: LogRecord, reason: z.string() })),
  replayedDeadLetterIds: z.array(Count),
  gaps: z.array(z.object({ ...Place, resumedAt: Count, logEnd: Count })),
});

type ByKind = z.output<typeof ByKind>;

interface Checkpoint extends Omit<ByKind, 'commands' | 'desiredPatches' | 'emits' | 'publishes' | `withheld${string}`> {
  effects: Caused<EventsEffect | CommandEffect | PatchEffect | PublishEffect>[];
  withheld: Record<string, number>;
}

function eventsOf(emits: ByKind['emits'], publishes: ByKind['publishes']) {
  const list = new EffectList();
  for (const emit of emits) list.addEvent(emit, emit.cause?.arrivalMs, emit.backfill);
  for (const publish of publishes) list.add({ ...publish, kind: 'publish' }, publish.cause, false);
  return list.effects as Caused<EventsEffect | PublishEffect>[];
}

const emitsOf = ({ stream, events }: EventsEffect) =>
  [...events].map((event) => ({
    stream,
    key: event.key,
    body: event.body,
    properties: Object.entries(propertiesOf(event).properties),
    backfill: isBackfill(event),
    cause: Number.isNaN(event.arrivalMs) ? undefined : { arrivalMs: event.arrivalMs },
  }));

/** The JSON has a list for each kind that a processor can ask for, so no other kind can come from outside. */
const Checkpoint = z.codec(ByKind, z.custom<Checkpoint>(), {
  decode: ({
    commands,
    desiredPatches,
    emits,
    publishes,
    withheldCommands,
    withheldPatches,
    withheldPublishes,
    ...rest
  }) => ({
    ...rest,
    effects: [
      ...eventsOf(emits, publishes),
      ...commands.map((command) => ({ ...command, kind: 'command' as const, backfill: false })),
      ...desiredPatches.map((patch) => ({ ...patch, kind: 'patch' as const, backfill: false })),
    ],
    withheld: { command: withheldCommands, patch: withheldPatches, publish: withheldPublishes },
  }),
  encode: ({ effects, withheld, ...rest }) =>
    ({
      ...rest,
      emits: effects.flatMap((effect) =>
        effect.kind === 'events' && effect.stream !== MQTT_MESSAGES ? emitsOf(effect) : [],
      ),
      publishes: effects.filter((effect) => effect.kind === 'publish'),
      commands: effects.filter((effect) => effect.kind === 'command'),
      desiredPatches: effects.filter((effect) => effect.kind === 'patch'),
      withheldCommands: withheld.command ?? 0,
      withheldPatches: withheld.patch ?? 0,
      withheldPublishes: withheld.publish ?? 0,
    }) as unknown as ByKind,
});

const Assignment = z.object({
  group: z.object({ id: Count, name: z.string(), revision: Count, spec: z.unknown() }),
  commandsFromHistory: z.boolean(),
  checkpoint: Count,
  positions: z.array(Position),
  state: z.array(z.tuple([z.string(), Bytes])),
});

const OfWorker = z.object({ worker: WorkerId });
const OfLease = z.object({ lease: Lease });
const Nothing = z.null();

export const STORE_CALLS = {
  renew: {
    request: OfWorker.extend({ leaseMs: z.int().min(1000).max(60_000) }),
    answer: z.object({
      workers: z.array(z.string()),
      tasks: z.array(Lease.extend({ owner: z.string().nullable(), hasReplays: z.boolean() })),
    }),
  },
  claim: { request: OfWorker.extend({ seen: z.array(Lease).min(1) }), answer: z.array(Lease) },
  release: { request: OfLease, answer: Nothing },
  leave: { request: OfWorker, answer: Nothing },
  load: { request: OfLease, answer: Assignment.nullable() },
  commit: { request: OfLease.extend({ checkpoint: Checkpoint }), answer: z.boolean() },
  replays: { request: OfLease, answer: z.array(z.object({ deadLetterId: Count, record: LogRecord })) },
  twins: {
    request: z.object({ clientIds: z.array(z.string().max(MAX_CLIENT_ID_LENGTH)).max(MAX_TWINS_A_READ) }),
    answer: z.array(z.custom<DeviceTwin | null>()),
  },
  confirm: { request: z.object({}), answer: z.object({ ends: z.array(Count), completeMs: TimeMs }) },
  report: { request: OfLease.extend({ problem: z.string().nullable() }), answer: Nothing },
};

type Frozen<Data> = Data extends Buffer | EventList
  ? Data
  : Data extends object
    ? { readonly [Member in keyof Data]: Frozen<Data[Member]> }
    : Data;

export type StoreCall = keyof typeof STORE_CALLS;
export type StoreRequest<Call extends StoreCall> = Frozen<z.output<(typeof STORE_CALLS)[Call]['request']>>;
export type StoreAnswer<Call extends StoreCall> = Frozen<z.output<(typeof STORE_CALLS)[Call]['answer']>>;
