import FlatQueue from 'flatqueue';
import type { Period } from '#devices/registry';
import type { Doubts } from './doubts.js';
import type { Judge } from './judge.js';
import { afterHearing, afterTimer, decodedByMs, dueMsOf, silenceEndMs, type Watch } from './machine.js';
import type { ParsedRule, StoredRule } from './rule.js';
import { WatchCounts } from './watch-counts.js';

/** While the hub is down, a timer that waits for it is looked at again this often. */
const OUTAGE_LOOK_MS = 1000;

export interface WatchedRule extends StoredRule, Pick<ParsedRule, 'timing' | 'devices'> {
  readonly judge: Judge;
  readonly slots: Map<string, Slot>;
  /** It is told which devices it covers, and so also knows those that never spoke. */
  readonly hasRoster: boolean;
  doubts: Doubts;
}

/** This is one rule's place for one device. It stays while a timer points to it, so that flapping queues no more. */
export interface Slot {
  readonly rule: WatchedRule;
  readonly subject: string;
  /** Whether the subject is a registered device, and not just a name in an event. */
  readonly isSender: boolean;
  watch: Watch | undefined;
  /** This is how long a decoder took for the device's last event, or null if none did. */
  lagMs: number | null;
  /** This is when somebody ended its active alarm, or Infinity. */
  endedMs: number;
  queuedMs: number;
  isChanged: boolean;
}

export interface Step {
  readonly slot: Slot;
  /** This is the alarm as it is, or as it last was. */
  readonly alarm: Watch & { readonly kind: 'active' };
  /** A `confirmed` alarm was raised by history, and a live event has shown that it still holds. */
  readonly what: 'raised' | 'confirmed' | 'peaked' | 'cleared' | 'uncovered';
  readonly atMs: number;
  readonly isHistory: boolean;
}

/** Holds the state of each rule for each device, with the timers that follow from it. */
export class Watches {
  /** It must be known up to the time to which the timers are advanced. */
  uptime: readonly Period[] = [];
  /** These are for whoever stores the state to take. */
  changed: Slot[] = [];
  readonly #timers = new FlatQueue<Slot>();
  readonly #counts = new WatchCounts();

  constructor(private readonly onStep: (step: Step) => void) {}

  get nextDueMs(): number {
    return this.#timers.peekValue() ?? Infinity;
  }

  find(rule: WatchedRule, subject: string): Slot | undefined {
    return this.#counts.has(subject) ? rule.slots.get(subject) : undefined;
  }

  add(rule: WatchedRule, subject: string, isSender: boolean): Slot {
    const slot = {
      rule,
      subject,
      isSender,
      watch: undefined,
      lagMs: null,
      endedMs: Infinity,
      queuedMs: Infinity,
      isChanged: false,
    };
    rule.slots.set(subject, slot);
    return slot;
  }

  /** Takes up a stored state. Its timer follows from the rule's delays as they are now. */
  restore(slot: Slot, watch: Watch): void {
    slot.watch = watch;
    this.#counts.add(slot.subject, 1);
    this.#queue(slot);
  }

  change(slot: Slot, after: Watch | undefined, atMs: number, isHistory: boolean): void {
    const before = slot.watch;
    if (after === before) return this.#queue(slot);
    this.#store(slot, after);
    const alarm = after?.kind === 'active' ? after : before?.kind === 'active' ? before : undefined;
    const what = alarm && stepBetween(before, after);
    if (alarm && what) this.onStep({ slot, alarm, what, atMs, isHistory });
  }

  /** Forgets an alarm at that time of arrival. So earlier events that are still unread raise no second one, and later ones do. */
  endAt(slot: Slot, atMs: number): void {
    slot.endedMs = atMs;
    this.#queue(slot);
  }

  /** Forgets a device that its rule no longer covers. */
  release(slot: Slot, atMs: number): void {
    const { watch } = slot;
    if (watch?.kind === 'active') this.onStep({ slot, alarm: watch, what: 'uncovered', atMs, isHistory: false });
    if (watch) this.#store(slot, undefined);
  }

  /** Lets one delay end if the device's own event shows that its time has come. */
  settle(slot: Slot, atMs: number, isHistory: boolean): void {
    const { watch, rule } = slot;
    const dueMs = dueMsOf(watch, rule.timing);
    if (watch && dueMs <= atMs) this.change(slot, afterTimer(watch, dueMs, isHistory), dueMs, isHistory);
  }

  /** Lets the timers go off that are due by that time of arrival. */
  advance(toMs: number, isHistory: boolean): void {
    for (let queuedMs, slot; (queuedMs = this.nextDueMs) <= toMs && (slot = this.#timers.pop());) {
      if (slot.queuedMs !== queuedMs) continue;
      slot.queuedMs = Infinity;
      const { watch, rule, endedMs } = slot;
      if (!watch) rule.slots.delete(slot.subject);
      else if (endedMs <= toMs) this.#store(slot, rule.hasRoster ? afterHearing(undefined, endedMs) : undefined);
      else this.#endDelay(slot, watch, toMs, isHistory);
    }
  }

  /** One that has not run out by then is queued again. */
  #endDelay(slot: Slot, watch: Watch, toMs: number, isHistory: boolean): void {
    const { rule, lagMs } = slot;
    const plainMs = dueMsOf(watch, rule.timing);
    if (plainMs === Infinity) return this.#queue(slot);
    const dueMs = rule.timing.isSilence ? silenceEndMs(watch.sinceMs, rule.timing.raiseAfterMs, this.uptime) : plainMs;
    const knownMs = lagMs === null ? dueMs : decodedByMs(dueMs, lagMs, this.uptime);
    if (knownMs <= toMs) this.change(slot, afterTimer(watch, dueMs, isHistory), dueMs, isHistory);
    else this.#queue(slot, knownMs === Infinity ? toMs + OUTAGE_LOOK_MS : knownMs);
  }

  #store(slot: Slot, watch: Watch | undefined): void {
    const { rule, subject } = slot;
    if (!watch !== !slot.watch) this.#counts.add(subject, watch ? 1 : -1);
    slot.watch = watch;
    if (watch?.kind !== 'active') slot.endedMs = Infinity;
    if (!slot.isChanged) this.changed.push(slot);
    slot.isChanged = true;
    this.#queue(slot);
    if (!watch && slot.queuedMs === Infinity) rule.slots.delete(subject);
  }

  /** A timer that has moved back stays where it is, and is queued anew when its old time has come. */
  #queue(slot: Slot, dueMs = dueMsOf(slot.watch, slot.rule.timing) + (slot.lagMs ?? 0)): void {
    const nextMs = Math.min(dueMs, slot.endedMs);
    if (nextMs < slot.queuedMs) this.#timers.push(slot, (slot.queuedMs = nextMs));
  }
}

function stepBetween(before: Watch | undefined, after: Watch | undefined): Step['what'] | undefined {
  if (before?.kind !== 'active') return 'raised';
  if (after?.kind !== 'active') return 'cleared';
  if (before.isOfHistory !== after.isOfHistory) return 'confirmed';
  return before.evidence === after.evidence ? undefined : 'peaked';
}
