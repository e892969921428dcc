import type { HubEvent } from '#core/events';
import type { CloseReason } from '../task-handler.js';
import type { State } from './state.js';
import type { DeviceTwin } from './twins.js';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- settings are the user's own JSON
type AnySettings = Record<string, any>;

/** User code. Each partition has its own context, and calls for one partition never overlap. */
export interface Processor<Settings = AnySettings> {
  /** This worker has taken the partition. */
  open?(context: ProcessorContext<Settings>): unknown;
  /** When it returns, state, commands and checkpoint are saved together. If it throws, none of them is. */
  processEvents(context: ProcessorContext<Settings>, events: HubEvent[]): unknown;
  /** A timer's time has come. What it does is saved with the timer's removal, as for `processEvents`. */
  processTimer?(context: ProcessorContext<Settings>, timer: Timer): unknown;
  /** `processEvents` or `processTimer` threw, or the log had a gap. */
  processError?(context: ProcessorContext<Settings>, error: Error): unknown;
  close?(context: ProcessorContext<Settings>, reason: CloseReason): unknown;
}

export interface ProcessorContext<Settings = AnySettings> {
  readonly partition: number;
  readonly settings: Settings;
  readonly state: State;
  readonly timers: Timers;
  readonly log: ProcessorLog;
  /** Aborts when this worker is giving up the partition. */
  readonly signal: AbortSignal;
  /** A string is sent as its text, bytes as they are, anything else as JSON. */
  sendCommand(deviceId: string | undefined, body: unknown, options?: CommandOptions): void;
  /** The twin of a device, or of `device/module`, if there is one. Calls that are made together are one read. */
  twin(deviceId: string | undefined): Promise<DeviceTwin | undefined>;
  /** Merges the patch into the twin's desired properties with the checkpoint. Null removes a member. */
  patchDesired(deviceId: string | undefined, patch: object, options?: PatchOptions): void;
  /** Writes an event to another stream, or to a definition. */
  emit(stream: string, body: unknown, options?: EmitOptions): void;
  /** Publishes to an MQTT topic at QoS 1. The body is as for a command. */
  publish(topic: string, body: unknown, options?: PublishOptions): void;
  /** Keeps an event of this batch, with the reason, to be looked at and replayed. */
  deadLetter(event: HubEvent, reason: unknown): void;
}

export interface Timer {
  readonly key: string;
  /** This is when it was due, which in a backlog is long ago. */
  readonly time: Date;
}

/** They belong to one partition, and are saved with its checkpoint. */
export interface Timers {
  /** Replaces any timer under the key. Seconds count from the arrival of the cause, or from the time of the timer that is firing. */
  set(key: string | undefined, secondsOrTime: number | Date, options?: PatchOptions): void;
  /** Says when it is due. */
  get(key: string | undefined): Date | undefined;
  cancel(key: string | undefined): void;
}

type LogCall = (...parts: unknown[]) => void;
export type ProcessorLog = LogCall & Record<'debug' | 'info' | 'warn' | 'error', LogCall>;

export interface PatchOptions {
  /** Defaults to the event whose `json()` was called last, or else the batch's last. */
  readonly cause?: HubEvent;
}

export interface PublishOptions extends PatchOptions {
  /** Keeps it as the topic's retained message. An empty body deletes that. */
  readonly retain?: boolean;
}

interface EffectOptions extends PatchOptions {
  readonly properties?: Record<string, string>;
}

export interface CommandOptions extends EffectOptions {
  /** The MQTT topic, for a device with a topic profile. */
  readonly topic?: string;
  /** Replaces the commands still queued for the device under this key. */
  readonly key?: string;
  /** Counts from the arrival of the cause. */
  readonly ttlSeconds?: number;
  /** Holds the command back if it repeats the group's last one to the device within this time. */
  readonly minGapSeconds?: number;
  /** A repeated id is one command. */
  readonly messageId?: string;
  /** Why it is sent, in up to 1,000 characters. It is shown with the cause, and the device does not get it. */
  readonly explanation?: string;
  /** How long before the cause its sender's events counted. The console lists them. */
  readonly windowSeconds?: number;
}

export interface EmitOptions extends EffectOptions {
  /** Events with one key keep their order. Defaults to the device of `cause`, if that is given. */
  readonly key?: string;
}
