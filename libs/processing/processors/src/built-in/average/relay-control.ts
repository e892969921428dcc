import { errorText, must } from '#core/base';
import { dialectOf, type RelayState, type TopicMessage } from '#core/device-model';
import type { LogRecord } from '#core/events';
import {
  JsonState,
  TaskLostError,
  timerOriginOf,
  TimerQueue,
  type AlarmEffect,
  type CommandEffect,
  type DueTimers,
  type Outcome,
  type StoredState,
  type StoredTimer,
  type Task,
  type TimerOrigin,
} from '#streams/leases';
import type { Plug, ReadPlugs } from './plugs.js';
import { check, turn, type RelaySwitch } from './relay-switch.js';
import type { AverageSettings } from './settings.js';

/** A target's state and its timer are both under this and its id. */
const PREFIX = 'relay/';

type Effect = Outcome<CommandEffect | AlarmEffect>['effects'][number];
type Changes = Omit<Outcome<CommandEffect | AlarmEffect>, 'deadLetters'>;

/** A reading has passed a limit. */
export interface Demand {
  readonly wanted: RelayState;
  readonly record: LogRecord;
  readonly cause: number;
  readonly explain: () => string;
}

/** Switches the relays of one task's targets, and checks that they follow. */
export class RelayControl {
  readonly #state: JsonState;
  readonly #timers: TimerQueue;

  constructor(
    private readonly task: Task,
    stored: StoredState,
    private readonly settings: AverageSettings,
    private readonly readPlugs: ReadPlugs,
  ) {
    this.#state = new JsonState(stored, () => {});
    this.#timers = new TimerQueue(stored);
  }

  /** Lets go of the relays that earlier settings named, and clears their alarms. */
  open(): Changes {
    const { relay, target, devices } = this.settings;
    const targets = target === undefined ? devices && new Set(devices) : new Set([target]);
    const effects: Effect[] = [];
    for (const key of this.#state.keys().filter((each) => each.startsWith(PREFIX))) {
      const id = key.slice(PREFIX.length);
      const held = this.#switchOf(id);
      if (!held || (held.relay === relay && held.basis === this.#basis && (targets?.has(id) ?? true))) continue;
      if (held.isRaised) effects.push(this.#alarm(id, false, `The rule no longer switches relay ${held.relay}`));
      this.#state.delete(key);
      this.#timers.cancel(key);
    }
    return this.#changes(effects);
  }

  /** Takes the last demand of a batch for each target. */
  async follow(demands: ReadonlyMap<string, Demand>): Promise<Changes> {
    const turning: [string, Demand][] = [];
    for (const [id, demand] of demands) {
      if (this.#isMuted(demand.record) || this.#switchOf(id)?.wanted !== demand.wanted) turning.push([id, demand]);
      else this.#checkLater(id, demand.record);
    }
    if (turning.length === 0) return this.#changes([]);
    const relay = must(this.settings.relay, 'only a rule with a relay has demands');
    const { plugs, nowMs } = await this.#read(turning.map(([id]) => id));
    const effects = turning.flatMap(([id, { wanted, record, cause, explain }]) => {
      const plug = plugs.get(id);
      const next = turn(
        this.#switchOf(id),
        { relay, wanted, askedMs: record.arrivalMs, basis: this.#basis },
        plug,
        nowMs,
      );
      // History's command is only counted, so there is nothing to check.
      if (!this.#isMuted(record)) this.#keep(id, next, nowMs, timerOriginOf(record));
      return this.#commands(plug, next, false).map((command) => ({ ...command, explain, cause }));
    });
    return this.#changes(effects);
  }

  async fireTimers({ untilMs, most }: DueTimers): Promise<Changes> {
    const due = new Map<string, [StoredTimer, RelaySwitch]>();
    for (let timer; due.size < most && (timer = this.#timers.take(untilMs));) {
      const id = timer.key.slice(PREFIX.length);
      const held = timer.key.startsWith(PREFIX) && this.#switchOf(id);
      // What has become history sends nothing, but its alarm must still be able to clear.
      if (held && (held.isRaised || !this.#isMuted(timer))) due.set(id, [timer, held]);
    }
    const { plugs, nowMs } = await this.#read([...due.keys()]);
    const effects: Effect[] = [];
    for (const [id, [cause, before]] of due) {
      if (this.settings.target === undefined && !plugs.has(id)) {
        if (before.isRaised) effects.push(this.#alarm(id, false, 'The device was deleted'));
        this.#state.delete(PREFIX + id);
        continue;
      }
      const { next, sends, fault } = check(before, plugs.get(id), this.settings, nowMs);
      const message = `Relay ${next.relay} ${fault ? `should be ${next.wanted}, but ${fault}` : `is ${next.wanted}`}`;
      this.#keep(id, next, nowMs, cause);
      for (const command of sends && !this.#isMuted(cause) ? this.#commands(plugs.get(id), next, true) : [])
        effects.push({ ...command, explanation: `${message}.`, cause });
      // A reset of the state forgets an alarm, so each doubt that ends clears any.
      if (fault ? next.isRaised && !before.isRaised : before.doubtedSinceMs !== null)
        effects.push({ ...this.#alarm(id, next.isRaised, message), atMs: nowMs });
    }
    return this.#changes(effects);
  }

  /** Somebody may switch a plug by hand, so readings beyond the limit have it checked now and then. */
  #checkLater(id: string, record: LogRecord): void {
    const held = this.#switchOf(id);
    if (held && record.arrivalMs - held.askedMs >= 1000)
      this.#state.set(PREFIX + id, { ...held, askedMs: record.arrivalMs });
    const timer = this.#timers.get(PREFIX + id);
    if (timer && !this.#isMuted(timer)) return;
    const waitMs = Math.max(1, this.settings.repeatSeconds) * 1000;
    this.#timers.set(PREFIX + id, record.arrivalMs + waitMs, timerOriginOf(record));
  }

  /** The next check counts from now, since in a backlog the plug has had no time to answer. */
  #keep(id: string, next: RelaySwitch, nowMs: number, origin: TimerOrigin): void {
    this.#state.set(PREFIX + id, next);
    if (next.doubtedSinceMs !== null) this.#timers.set(PREFIX + id, nowMs + this.settings.retrySeconds * 1000, origin);
  }

  #commands(plug: Plug | undefined, { relay, wanted }: RelaySwitch, inquires: boolean): CommandEffect[] {
    const dialect = plug && dialectOf(plug.id, plug.profile);
    if (!dialect) return [];
    const { commandKey, ttlSeconds, windowSeconds } = this.settings;
    const commandOf = ({ topic, body }: TopicMessage, key: string | undefined): CommandEffect => ({
      kind: 'command',
      deviceId: plug.id,
      topic,
      body: Buffer.from(body),
      isJson: false,
      key,
      ttlSeconds,
    });
    const switching = commandOf(dialect.switching(relay, wanted, plug.reported), commandKey);
    if (!inquires) return [{ ...switching, windowSeconds }];
    const inquiry = plug.connection !== null && dialect.inquiry?.(relay, plug.reported);
    return inquiry ? [switching, commandOf(inquiry, `${commandKey}/status`)] : [switching];
  }

  #alarm(deviceId: string, isActive: boolean, message: string): AlarmEffect {
    return { kind: 'alarm', rule: this.task.group.name, deviceId, isActive, message, routing: this.settings.routing };
  }

  /** The windows and timers have changed by now, so after a failure the task begins again from its checkpoint. */
  async #read(ids: readonly string[]): Promise<{ plugs: Map<string, Plug>; nowMs: number }> {
    try {
      const { plugs, nowMs } = await this.readPlugs(ids);
      return { plugs: new Map(plugs.map((plug) => [plug.id, plug])), nowMs };
    } catch (error) {
      throw Object.assign(new TaskLostError(`Cannot read the relays: ${errorText(error)}`), { retryable: true });
    }
  }

  get #basis(): string {
    const { target, devices, field, onWhen } = this.settings;
    return JSON.stringify([target && devices, field, onWhen]);
  }

  #switchOf(id: string): RelaySwitch | undefined {
    return this.#state.get(PREFIX + id);
  }

  #isMuted(cause: LogRecord | StoredTimer): boolean {
    return must(this.task.isMuted, 'a built-in rule runs in the worker')(cause);
  }

  #changes(effects: Effect[]): Changes {
    return { state: [...this.#state.save(), ...this.#timers.save()], effects, nextTimerMs: this.#timers.nextMs };
  }
}
