import { isUtf8 } from 'node:buffer';
import { groupBy, itemAt, TidegateError } from '#core/base';
import { newTwin, type Members } from '#core/device-model';
import { deviceHeaders, encodeBody, encodeHeaders, TELEMETRY, type LogRecord } from '#core/events';
import { SettingsSchema } from '#platform/settings';
import {
  ProcessorRunner,
  stateValueOf,
  TIMER_FORMAT,
  TIMER_PREFIX,
  withDesired,
  type CommandOptions,
  type DeviceTwin,
  type Outcome,
  type PatchEffect,
  type Processor,
  type ProcessorEffect,
  type StoredTimer,
} from '#streams/leases';

export interface TestEvent {
  readonly deviceId?: string;
  /** A string is its text, bytes are as they are, and anything else is JSON. */
  readonly body: unknown;
  readonly properties?: Readonly<Record<string, string>>;
  /** Defaults to now. */
  readonly enqueuedTime?: Date;
}

export type TestTwin = Partial<Record<'tags' | 'desired' | 'reported', Members>>;

interface RunOptions<Settings> {
  readonly settings?: Settings;
  readonly batchSize?: number;
  /** Timers fire up to this time. Without it, time ends with the last event. */
  readonly until?: Date;
  /** By the id of the device, or `device/module`. Any other has no twin. */
  readonly twins?: Readonly<Record<string, TestTwin>>;
}

/** A body is parsed if it is JSON, and otherwise text, or else bytes. */
export interface ProcessorRun {
  readonly state: Record<string, unknown>;
  /** These have not fired yet. */
  readonly timers: Record<string, Date>;
  /** They are as the processor asked for them, before any gap or key holds one back. */
  readonly commands: ({ readonly deviceId: string; readonly body: unknown } & Omit<CommandOptions, 'cause'>)[];
  /** `refusal` says why the hub would not take it. */
  readonly desiredPatches: { readonly deviceId: string; readonly patch: unknown; readonly refusal?: string }[];
  /** They have the patches applied. */
  readonly twins: Record<string, DeviceTwin>;
  readonly emitted: { readonly stream: string; readonly body: unknown }[];
  readonly published: { readonly topic: string; readonly body: unknown; readonly retain: boolean }[];
  readonly deadLetters: { readonly event: TestEvent; readonly reason: string }[];
}

function shown(body: Buffer, mayBeJson = true): unknown {
  try {
    if (mayBeJson) return JSON.parse(body.toString());
  } catch {
    // Then it is text or bytes.
  }
  return isUtf8(body) ? body.toString() : body;
}

function recordOf(
  { deviceId, body, properties = {}, enqueuedTime = new Date() }: TestEvent,
  offset: number,
): LogRecord {
  const message = { system: {}, application: Object.entries(properties) };
  const headers =
    deviceId === undefined
      ? encodeHeaders(message.application)
      : deviceHeaders({ deviceId, generationId: '0' }, message);
  return {
    stream: TELEMETRY,
    partition: 0,
    offset,
    arrivalMs: enqueuedTime.getTime(),
    key: null,
    headers,
    body: encodeBody(body).body,
  };
}

function twinOf(clientId: string, given: TestTwin): DeviceTwin {
  const now = new Date();
  const [deviceId = '', moduleId] = clientId.split('/');
  const { version, tags, desired, reported } = newTwin(given, now);
  const identity = { deviceId, ...(moduleId && { moduleId }), etag: 'AAAAAAAAAAE=', version, status: 'enabled' };
  const connection = { connectionState: 'Connected', lastActivityTime: now.toISOString() };
  return { ...identity, ...connection, tags, properties: { desired, reported } };
}

function applyPatch(twins: Map<string, DeviceTwin>, { clientId, patch }: PatchEffect) {
  const asked = { deviceId: clientId, patch: JSON.parse(patch) as unknown };
  const twin = twins.get(clientId);
  if (!twin) return { ...asked, refusal: `The option twins has no "${clientId}".` };
  try {
    twins.set(clientId, withDesired(twin, patch));
    return asked;
  } catch (error) {
    if (error instanceof TidegateError) return { ...asked, refusal: error.message };
    throw error;
  }
}

/** Runs a processor over events of one partition, with no hub. What it throws is thrown on. */
export async function runProcessor<Settings extends object>(
  processor: Processor<Settings>,
  events: readonly TestEvent[],
  { settings, batchSize = Infinity, until, twins: given = {} }: RunOptions<Settings> = {},
): Promise<ProcessorRun> {
  const twins = new Map(Object.entries(given).map(([clientId, twin]) => [clientId, twinOf(clientId, twin)]));
  const runner = new ProcessorRunner(processor, {
    ...SettingsSchema.parse({}),
    settings: settings ?? {},
    log: console,
    readTwins: (clientIds) => Promise.resolve(clientIds.map((clientId) => twins.get(clientId) ?? null)),
  });
  const stop = new AbortController();
  const group = { id: 0, name: 'test', revision: 1, spec: {} };
  const task = { id: 'test', group, partitions: [{ stream: TELEMETRY, partition: 0 }], signal: stop.signal };
  const run: Omit<ProcessorRun, 'state' | 'timers' | 'twins'> = {
    commands: [],
    desiredPatches: [],
    emitted: [],
    published: [],
    deadLetters: [],
  };
  const state = new Map<string, Buffer | null>();
  let nextTimerMs = Infinity;
  const take = (outcome: Outcome<ProcessorEffect>, records: readonly LogRecord[]) => {
    nextTimerMs = outcome.nextTimerMs ?? Infinity;
    for (const [key, value] of outcome.state) state.set(key, value);
    for (const effect of outcome.effects) {
      if (effect.kind === 'event') run.emitted.push({ stream: effect.stream, body: shown(effect.body) });
      else if (effect.kind === 'patch') run.desiredPatches.push(applyPatch(twins, effect));
      else if (effect.kind === 'publish')
        run.published.push({ topic: effect.topic, body: shown(effect.body), retain: effect.retain });
      else {
        const { kind, cause, body, isJson, ...options } = effect;
        run.commands.push({ ...options, body: shown(body, isJson) });
      }
    }
    for (const { cause, reason } of outcome.deadLetters)
      run.deadLetters.push({ event: itemAt(events, itemAt(records, cause).offset), reason });
  };
  const passTime = async (untilMs: number) => {
    while (nextTimerMs <= untilMs) take(await runner.fireTimers(task, { untilMs, most: Infinity }), []);
  };
  const process = async (batch: readonly LogRecord[]) => {
    for (let left = batch; left.length > 0;) {
      await passTime(itemAt(left, 0).arrivalMs);
      const outcome = await runner.process(task, left);
      take(outcome, left);
      left = left.slice(outcome.stoppedAfter ?? left.length);
    }
  };

  take(await runner.open(task, new Map()), []);
  try {
    for (const batch of groupBy(events.map(recordOf), ({ offset }) => Math.floor(offset / batchSize)).values())
      await process(batch);
    if (until) await passTime(until.getTime());
  } finally {
    stop.abort('released');
    await runner.close(task, 'released');
  }
  return { ...run, twins: Object.fromEntries(twins), ...stateAndTimersOf(state) };
}

function stateAndTimersOf(stored: ReadonlyMap<string, Buffer | null>): Pick<ProcessorRun, 'state' | 'timers'> {
  const state: [string, unknown][] = [];
  const timers: [string, Date][] = [];
  for (const [key, bytes] of stored) {
    if (!bytes) continue;
    const value = stateValueOf(bytes);
    if (bytes[0] === TIMER_FORMAT)
      timers.push([key.slice(TIMER_PREFIX.length), new Date((value as StoredTimer).dueMs)]);
    else state.push([key, value]);
  }
  return { state: Object.fromEntries(state), timers: Object.fromEntries(timers) };
}
