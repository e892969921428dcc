import FlatQueue from 'flatqueue';
import { getOrAdd } from '#core/base';
import type { RecordView } from '#core/events';
import type { Period } from '#devices/registry';
import type { Settings } from '#platform/settings';
import { Message } from '#streams/conditions';
import { noDoubts, noteDecided, noteUndecided, type Doubts } from './doubts.js';
import { Judge } from './judge.js';
import { afterHearing, afterReading, afterTimer, dueMsOf, silenceEndMs, type Watch } from './machine.js';
import { parseRule, type ParsedRule, type StoredRule } from './rule.js';
import type { TwinFacts } from './twin-facts.js';
import { WatchCounts } from './watch-counts.js';

/** While the hub is down, a silence is looked at again this often. */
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
  watch: Watch | undefined;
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

export interface WatcherOptions {
  readonly rules: readonly StoredRule[];
  /** Whether each event comes from a registered device. */
  readonly isOfDevices: boolean;
  readonly facts: TwinFacts;
  readonly limits: Pick<Settings, 'maxJsonDepth' | 'maxQueryBytes' | 'maxQueryDepth'>;
  readonly onStep: (step: Step) => void;
  /** It is called while the judge shows an event that it could decide. */
  readonly onReading?: (judge: Judge, subject: string) => void;
}

/** Runs all rules of a stream on its events, in the order of arrival. Live rules and trials on the past both use it. */
export class Watcher {
  readonly rules: readonly WatchedRule[];
  /** It must be known up to the time to which the watcher is advanced. */
  uptime: readonly Period[] = [];
  /** These are for whoever stores the state to take. */
  changed: Slot[] = [];
  haveDoubtsChanged = false;
  readonly #message: Message;
  readonly #timers = new FlatQueue<Slot>();
  readonly #readsBody: boolean;
  readonly #watched = new WatchCounts();

  constructor(private readonly options: WatcherOptions) {
    const { rules, limits, facts, isOfDevices } = options;
    this.#message = new Message(limits.maxJsonDepth, { ignoresCase: true });
    this.rules = rules.map(({ id, terms, from }) => {
      const parsed = parseRule(terms, limits);
      const hasRoster = parsed.timing.isSilence && (isOfDevices || parsed.devices !== undefined);
      const judge = new Judge(parsed, this.#message, facts);
      const { timing, devices } = parsed;
      return { id, terms, from, timing, devices, judge, hasRoster, slots: new Map(), doubts: noDoubts(terms.when) };
    });
    this.#readsBody = this.rules.some(({ judge }) => judge.readsBody);
  }

  get nextDueMs(): number {
    return this.#timers.peekValue() ?? Infinity;
  }

  /** Takes up a stored state. Its timer follows from the rule's delays as they are now. */
  restore(rule: WatchedRule, subject: string, watch: Watch): void {
    const slot = slotOf(rule, subject);
    slot.watch = watch;
    this.#watched.add(subject, 1);
    this.#queue(slot, dueMsOf(watch, rule.timing));
  }

  /** Reads the twins that the rules will need for these records. */
  async prepare(records: readonly RecordView[], nowMs: number): Promise<void> {
    const { facts } = this.options;
    const judges = this.rules.flatMap(({ judge, hasRoster }) => (judge.readsTwins && !hasRoster ? judge : []));
    if (judges.length === 0) return;
    const subjects = [...new Set(judges.map(({ subject }) => subject))];
    const isInBody = this.rules.some(({ terms }) => terms.deviceField);
    const message = this.#message;
    facts.trim();
    for (const record of records) {
      message.show(record);
      for (let left = isInBody ? message.split() : 1; left > 0; left--, message.showNextEvent())
        for (const subject of subjects) facts.want(subject() ?? '', record.arrivalMs);
    }
    await facts.fetchWanted(nowMs);
  }

  take(record: RecordView, isHistory: boolean): void {
    const { arrivalMs, partition, offset } = record;
    const message = this.#message;
    this.advance(arrivalMs, isHistory);
    message.show(record);
    // An empty array is no event, but its sender is not silent.
    const events = this.#readsBody ? message.split() : 1;
    for (let event = 0; event === 0 || event < events; event++) {
      if (event > 0) message.showNextEvent();
      for (const rule of this.rules) {
        if (offset < (rule.from[partition] ?? 0) || (events === 0 && rule.judge.readsBody)) continue;
        if (rule.timing.isSilence) this.#hear(rule, arrivalMs, isHistory);
        else this.#judge(rule, arrivalMs, isHistory);
      }
      this.advance(arrivalMs, isHistory);
    }
  }

  /** Lets the timers go off that are due by then. */
  advance(toMs: number, isHistory: boolean): void {
    for (let queuedMs, slot; (queuedMs = this.nextDueMs) <= toMs && (slot = this.#timers.pop());) {
      if (slot.queuedMs !== queuedMs) continue;
      slot.queuedMs = Infinity;
      const { watch, rule } = slot;
      const dueMs = this.#dueMsOf(slot, toMs);
      if (!watch) rule.slots.delete(slot.subject);
      else if (dueMs > toMs) this.#queue(slot, dueMs);
      else this.#change(slot, afterTimer(watch, dueMs, isHistory), dueMs, isHistory);
    }
  }

  /** Begins to wait for a device that a rule of silence covers. */
  expect(rule: WatchedRule, subject: string, sinceMs: number): void {
    if (!rule.slots.get(subject)?.watch)
      this.#change(slotOf(rule, subject), afterHearing(undefined, sinceMs), sinceMs, false);
  }

  /** Forgets a device that its rule no longer covers. */
  release(slot: Slot, atMs: number): void {
    const { watch } = slot;
    if (watch?.kind === 'active')
      this.options.onStep({ slot, alarm: watch, what: 'uncovered', atMs, isHistory: false });
    this.#store(slot, undefined);
  }

  #dueMsOf({ watch, rule: { timing } }: Slot, nowMs: number): number {
    if (!timing.isSilence || watch?.kind !== 'pending') return dueMsOf(watch, timing);
    const endMs = silenceEndMs(watch.sinceMs, timing.raiseAfterMs, this.uptime);
    return endMs === Infinity ? nowMs + OUTAGE_LOOK_MS : endMs;
  }

  #hear(rule: WatchedRule, atMs: number, isHistory: boolean): void {
    const subject = rule.judge.subject();
    if (subject === undefined)
      return void (noteUndecided(rule.doubts, subject, undefined) && (this.haveDoubtsChanged = true));
    const slot = rule.hasRoster ? rule.slots.get(subject) : slotOf(rule, subject);
    if (!slot || (rule.hasRoster && !slot.watch)) return;
    if (noteDecided(rule.doubts, subject)) this.haveDoubtsChanged = true;
    this.#change(slot, afterHearing(slot.watch, atMs), atMs, isHistory);
  }

  #judge(rule: WatchedRule, atMs: number, isHistory: boolean): void {
    const { judge, slots, doubts } = rule;
    const subject = judge.subject();
    if (subject !== undefined && !judge.covers(subject)) return;
    const isBad = judge.judge(atMs, isHistory);
    const isDecided = isBad !== undefined && subject !== undefined;
    if (
      isDecided
        ? noteDecided(doubts, subject)
        : noteUndecided(doubts, subject, judge.readsTwins ? judge.lackedInTwin : undefined)
    )
      this.haveDoubtsChanged = true;
    if (subject === undefined) return;
    if (isDecided) this.options.onReading?.(judge, subject);
    const slot = isBad ? slotOf(rule, subject) : this.#watched.has(subject) && slots.get(subject);
    if (slot) this.#change(slot, afterReading(slot.watch, judge), atMs, isHistory);
  }

  #change(slot: Slot, after: Watch | undefined, atMs: number, isHistory: boolean): void {
    const before = slot.watch;
    if (after === before) return;
    this.#store(slot, after);
    const alarm = after?.kind === 'active' ? after : before?.kind === 'active' ? before : undefined;
    const what = alarm && stepBetween(before, after);
    if (alarm && what) this.options.onStep({ slot, alarm, what, atMs, isHistory });
  }

  #store(slot: Slot, watch: Watch | undefined): void {
    if (!watch !== !slot.watch) this.#watched.add(slot.subject, watch ? 1 : -1);
    slot.watch = watch;
    if (!slot.isChanged) this.changed.push(slot);
    slot.isChanged = true;
    if (watch) this.#queue(slot, dueMsOf(watch, slot.rule.timing));
    else if (slot.queuedMs === Infinity) slot.rule.slots.delete(slot.subject);
  }

  /** A timer that has moved back stays where it is, and is queued anew when its old time has come. */
  #queue(slot: Slot, dueMs: number): void {
    if (dueMs < slot.queuedMs) this.#timers.push(slot, (slot.queuedMs = dueMs));
  }
}

const slotOf = (rule: WatchedRule, subject: string): Slot =>
  rule.slots.get(subject) ??
  getOrAdd(rule.slots, subject, () => ({ rule, subject, watch: undefined, queuedMs: Infinity, isChanged: false }));

function stepBetween(before: Watch | undefined, after: Watch | undefined): Step['what'] | undefined {
  if (before?.kind !== 'active') return 'raised';
  if (after?.kind !== 'active') return 'cleared';
  if (before.isOfHistory !== after.isOfHistory) return 'confirmed';
  return before.evidence === after.evidence ? undefined : 'peaked';
}
