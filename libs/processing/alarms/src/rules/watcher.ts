import { isDecoded, receivedMsOf, TELEMETRY, type RecordView } from '#core/events';
import type { Settings } from '#platform/settings';
import { Message } from '#streams/conditions';
import { noDoubts, noteDecided, noteUndecided } from './doubts.js';
import { Judge } from './judge.js';
import { afterHearing, afterReading } from './machine.js';
import { parseRule, type StoredRule } from './rule.js';
import type { TwinFacts } from './twin-facts.js';
import { Watches, type Slot, type Step, type WatchedRule } from './watches.js';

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
  readonly watches: Watches;
  haveDoubtsChanged = false;
  /** This counts the events that it has taken. */
  events = 0;
  readonly #message: Message;
  readonly #readsBody: boolean;
  /** These give the devices whose twins the rules read for an event. */
  readonly #twinIds: readonly Judge['subject'][];
  readonly #isIdInBody: boolean;

  constructor(private readonly options: WatcherOptions) {
    const { rules, limits, facts, isOfDevices, onStep } = options;
    this.watches = new Watches(onStep);
    this.#message = new Message(limits.maxJsonDepth, { ignoresCase: true });
    this.rules = rules.map(({ id, terms, sinceMs }) => {
      const parsed = parseRule(terms, limits);
      const { timing, devices } = parsed;
      const hasRoster = timing.isSilence && (isOfDevices || devices !== undefined);
      const judge = new Judge(parsed, this.#message, facts);
      return { id, terms, sinceMs, timing, devices, judge, hasRoster, slots: new Map(), doubts: noDoubts(terms.when) };
    });
    this.#readsBody = this.rules.some(({ judge }) => judge.readsBody);
    const asking = this.rules.filter(({ judge, hasRoster }) => judge.readsTwins && !hasRoster);
    this.#twinIds = [...new Set(asking.map(({ judge }) => judge.subject))];
    this.#isIdInBody = asking.some(({ terms }) => terms.deviceField);
  }

  /** Tells whether the twins that the record needs are fresh. The next `prepare` reads those that are not. */
  hasTwinsFor(record: RecordView): boolean {
    if (this.#twinIds.length === 0) return true;
    const { facts } = this.options;
    const message = this.#message;
    let hasAll = true;
    message.show(record);
    for (let left = this.#isIdInBody ? message.split() : 1; left > 0; left--, message.showNextEvent())
      for (const id of this.#twinIds) if (facts.want(id() ?? '', record.arrivalMs)) hasAll = false;
    return hasAll;
  }

  /** Reads the twins that the rules will need for these records. */
  async prepare(records: readonly RecordView[], nowMs: number): Promise<void> {
    if (this.#twinIds.length === 0) return;
    const { facts } = this.options;
    facts.trim();
    for (const record of records) this.hasTwinsFor(record);
    await facts.fetchWanted(nowMs);
  }

  take(record: RecordView, isHistory: boolean): void {
    const { arrivalMs } = record;
    const message = this.#message;
    // A decoder that catches up writes an hour's events within a second, so they count from their messages' arrival.
    const lagMs =
      record.stream === TELEMETRY && isDecoded(record) ? Math.max(0, arrivalMs - receivedMsOf(record)) : null;
    this.watches.advance(arrivalMs, isHistory);
    message.show(record);
    // An empty array is no event, but its sender is not silent.
    const events = this.#readsBody ? message.split() : 1;
    this.events += events;
    for (let event = 0; event === 0 || event < events; event++) {
      if (event > 0) message.showNextEvent();
      for (const rule of this.rules) {
        if (arrivalMs < rule.sinceMs || (events === 0 && rule.judge.readsBody)) continue;
        if (rule.timing.isSilence) this.#hear(rule, arrivalMs, isHistory);
        else this.#judge(rule, arrivalMs - (lagMs ?? 0), lagMs, isHistory);
      }
    }
  }

  /** Begins to wait for a device that a rule of silence covers. */
  expect(rule: WatchedRule, subject: string, sinceMs: number): void {
    const slot = rule.slots.get(subject) ?? this.watches.add(rule, subject, true);
    if (!slot.watch) this.watches.change(slot, afterHearing(undefined, sinceMs), sinceMs, false);
  }

  #hear(rule: WatchedRule, atMs: number, isHistory: boolean): void {
    const subject = rule.judge.subject();
    if (subject === undefined) return this.#noteUndecided(rule, subject);
    const slot = rule.hasRoster ? rule.slots.get(subject) : this.#slotOf(rule, subject);
    if (!slot || (rule.hasRoster && !slot.watch)) return;
    if (noteDecided(rule.doubts, subject)) this.haveDoubtsChanged = true;
    this.watches.change(slot, afterHearing(slot.watch, atMs), atMs, isHistory);
  }

  #judge(rule: WatchedRule, atMs: number, lagMs: number | null, isHistory: boolean): void {
    const { watches } = this;
    const { judge } = rule;
    const subject = judge.subject();
    if (subject === undefined) return this.#noteUndecided(rule, subject);
    if (!judge.covers(subject)) return;
    const isBad = judge.judge(atMs, isHistory);
    if (isBad === undefined) this.#noteUndecided(rule, subject);
    else {
      if (noteDecided(rule.doubts, subject)) this.haveDoubtsChanged = true;
      this.options.onReading?.(judge, subject);
    }
    const earlier = watches.find(rule, subject);
    if (earlier) watches.settle(earlier, atMs, isHistory);
    const slot = earlier?.watch ? earlier : isBad && this.#slotOf(rule, subject);
    if (!slot) return;
    slot.lagMs = lagMs;
    watches.change(slot, afterReading(slot.watch, judge), atMs, isHistory);
    watches.settle(slot, atMs, isHistory);
  }

  #slotOf(rule: WatchedRule, subject: string): Slot {
    return rule.slots.get(subject) ?? this.watches.add(rule, subject, rule.judge.isSender());
  }

  #noteUndecided({ doubts, judge }: WatchedRule, subject: string | undefined): void {
    if (noteUndecided(doubts, subject, judge.readsTwins || !doubts.hasDecided ? judge.lacked : undefined))
      this.haveDoubtsChanged = true;
  }
}
