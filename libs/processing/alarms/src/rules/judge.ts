import { plainText } from '#core/base';
import { deviceIdOf, type RecordView } from '#core/events';
import { compileCondition, numberIn, type Parsed, type Path, type Term } from '#languages/hub-query';
import { senderOf, systemGetter, type Getter, type Message } from '#streams/conditions';
import type { Lack } from './doubts.js';
import type { Evidence, Reading } from './machine.js';
import { blaming, type ParsedRule } from './rule.js';
import { boundsIn, isField, isOfTwin, numericPathsIn, pathsIn } from './terms.js';
import type { TwinFacts } from './twin-facts.js';

const MOST_ID_LENGTH = 257;
const MOST_VALUE_LENGTH = 200;

export interface Gauge {
  /** This is the reading, as the condition spells it. */
  readonly field: string;
  readonly sign: 1 | -1;
  readonly reading: Getter;
  readonly limit: Getter;
}

const truthOf = (value: unknown) => (typeof value === 'boolean' ? value : undefined);

/** Firmware and imported tags often have numbers in quotes. JSON can spell a number that it cannot store, such as 1e999. */
function asNumber(value: unknown): unknown {
  if (typeof value === 'number') return Number.isFinite(value) ? value : Math.sign(value) * Number.MAX_VALUE;
  return typeof value === 'string' ? (numberIn(value) ?? value) : value;
}

/** Where an event has no sender, its key or else its stream stands for one. */
const unsentName = (record: RecordView) => plainText(record.key?.toString() ?? record.stream, MOST_ID_LENGTH);

/** Says what one rule makes of the event that a message shows. */
export class Judge implements Reading {
  atMs = 0;
  isHistory = false;
  isBad: boolean | undefined;
  /** Gives the device that the event is about, or nothing if the field that should name it is missing. */
  readonly subject: () => string | undefined;
  /** Whether that is the event's authenticated sender. */
  readonly isSender: () => boolean;
  readonly covers: (subject: string) => boolean;
  readonly gauges: readonly Gauge[] = [];
  /** These are the paths into the body that it reads. */
  readonly fields: (readonly (string | number)[])[] = [];
  readsBody = false;
  readsTwins = false;
  readonly #when: Getter = () => undefined;
  readonly #clearWhen: Getter | undefined;
  readonly #named: { readonly name: string; readonly isOfTwin: boolean; readonly value: Getter }[] = [];
  /** A copy of this is quicker to fill than a new object, and takes any name as its own. */
  readonly #noValues: Record<string, unknown> = {};

  constructor(
    { when, clearWhen, devices, deviceField }: ParsedRule,
    private readonly message: Message,
    private readonly facts: TwinFacts,
  ) {
    this.subject = deviceField ? blaming('deviceField', () => this.#subjectIn(deviceField)) : this.#sender(!when);
    const sender = message.header('iothub-connection-device-id');
    this.isSender = () => !deviceField && sender() !== undefined;
    const isCovered = devices && blaming('devices', () => this.#askTwins(devices.text.text, devices));
    this.covers = isCovered ? (subject) => isCovered(subject) === true : () => true;
    if (!when) return;
    const { tree, text } = when;
    const compile = this.#compilerFor(when);
    this.#when = blaming('when', () => compile(tree));
    this.#clearWhen = clearWhen && blaming('clearWhen', () => this.#compilerFor(clearWhen)(clearWhen.tree));
    this.gauges = boundsIn(tree).map(({ reading, limit, sign }) => ({
      field: text.of(reading.span),
      sign,
      reading: compile(reading),
      limit: compile(limit),
    }));
    this.#named = pathsIn(tree).map((path) => ({
      name: text.of(path.span),
      isOfTwin: isOfTwin(path),
      value: compile(path),
    }));
    this.#noValues = Object.fromEntries(this.#named.map(({ name }) => [name, null]));
  }

  get isWell(): boolean | undefined {
    return this.#clearWhen ? truthOf(this.#clearWhen()) : this.isBad === undefined ? undefined : !this.isBad;
  }

  /** Gives a path whose lack makes the condition NULL. It is the twin's only if the event has all its fields. */
  get lacked(): Lack | undefined {
    const lacked = this.#named.filter(({ value }) => (value() ?? null) === null);
    return lacked.find(({ isOfTwin }) => !isOfTwin) ?? lacked[0];
  }

  judge(atMs: number, isHistory: boolean): boolean | undefined {
    this.atMs = atMs;
    this.isHistory = isHistory;
    return (this.isBad = truthOf(this.#when()));
  }

  evidenceAfter(before: Evidence | undefined): Evidence {
    if (!before) return { values: this.#values(), measure: this.#measure() };
    const { measure } = before;
    const reading = measure && this.gauges.find(({ field }) => field === measure.field)?.reading();
    const isFurther = measure && typeof reading === 'number' && measure.sign * (reading - measure.peak) > 0;
    return isFurther ? { values: before.values, measure: { ...measure, peak: reading } } : before;
  }

  #values(): Evidence['values'] {
    const values = { ...this.#noValues };
    for (const named of this.#named) {
      const value = named.value();
      values[named.name] = typeof value === 'string' ? plainText(value, MOST_VALUE_LENGTH) : (value ?? null);
    }
    return values;
  }

  #measure(): Evidence['measure'] {
    for (const gauge of this.gauges) {
      const { field, sign } = gauge;
      const peak = gauge.reading();
      const limit = gauge.limit();
      if (typeof peak === 'number' && typeof limit === 'number' && sign * (peak - limit) >= 0)
        return { field, sign, limit, peak };
    }
    return undefined;
  }

  /** A module's event shows that its device is not silent. */
  #sender(isOfDevice: boolean): () => string {
    const read = isOfDevice ? deviceIdOf : senderOf;
    return this.message.ofRecord(
      ['subject', Number(isOfDevice)],
      (record) => read(record) || unsentName(record),
    ) as () => string;
  }

  #subjectIn(field: Parsed<Term>): () => string | undefined {
    const ofTwin = pathsIn(field.tree).find(isOfTwin);
    if (ofTwin) throw field.text.error(ofTwin.span, 'The twin cannot name its own device.');
    const value = this.#compilerFor(field)(field.tree);
    return this.message.ofRecord(['subject', field.text.text], () => {
      const name = value();
      return typeof name === 'string' || typeof name === 'number' ? plainText(String(name), MOST_ID_LENGTH) : undefined;
    }) as () => string | undefined;
  }

  #compilerFor({ tree: whole, text }: Parsed<Term>): (tree: Term) => Getter {
    const numeric = new Set(numericPathsIn(whole));
    return (tree) =>
      compileCondition<void>({ tree, text }, (path) => {
        const value = this.#getterOf(path, text);
        return numeric.has(path) ? () => asNumber(value()) : value;
      });
  }

  #getterOf(path: Path, text: Parsed<Term>['text']): Getter {
    const { root, steps, span } = path;
    if (isOfTwin(path)) {
      const [first, ...rest] = steps;
      if (typeof first !== 'string') throw text.error(span, 'Name a member of the twin, as in $twin.tags.limit.');
      const valueOf = this.#askTwins(JSON.stringify(steps), { tree: { ...path, root: first, steps: rest }, text });
      return () => valueOf(this.subject() ?? '');
    }
    if (!isField(path) && root.toLowerCase() !== '$body') return systemGetter(path, this.message, text);
    const inBody = isField(path) ? [root, ...steps] : steps;
    this.readsBody = true;
    this.fields.push(inBody);
    return this.message.body(inBody);
  }

  #askTwins(key: string, term: Parsed<Term>): (id: string) => unknown {
    this.readsTwins = true;
    return this.facts.ask(key, term);
  }
}
