import { Zone } from '#core/base';
import { Bytes } from '#core/scanner';
import { StatedEnvelopes } from '../files/stated-envelopes.js';
import { openFunctions } from '../plan/binding.js';
import { planQuery } from '../plan/planner.js';
import { Events } from '../rows/events.js';
import { Engine } from '../run/engine.js';
import { timeless } from '../run/reference.js';
import { Memory, PAGE_BYTES } from '../state/memory.js';
import { State } from '../state/state.js';
import { toDateTime } from '../values/convert.js';
import { JsonReader } from '../values/json-reader.js';
import { toJson } from '../values/json-writer.js';
import { isRecord } from '../values/record.js';

export const START_MS = Date.parse('2030-01-31T08:00:00Z');
/** So many seconds after the start. */
export const at = (seconds) => new Date(START_MS + Math.round(seconds * 1000)).toISOString();

const reader = new JsonReader(64);
/** Text is taken for JSON, so that it can hold `2.0`. */
export const recordOf = (row) =>
  isRecord(row) ? row : reader.read(typeof row === 'string' ? row : JSON.stringify(row));

export const plan = (query, { timeZone, ignoreCase } = {}) =>
  planQuery(query, {
    locale: { zone: timeZone && new Zone(timeZone), ignoreCase },
    maxSqlBytes: 256 * 1024,
    maxSqlDepth: 200,
    isKeyedByDevice: (input) => input === 'telemetry',
    declaredKeyOf: (stream) => ({ keyed: { stream, path: 'Id' }, nested: { stream, path: 'data.id' } })[stream],
  });

/** A few pages, so that all state goes to the disk and comes back. */
export function smallMemory(pages = 12) {
  const places = new Map();
  return new Memory(pages * PAGE_BYTES, {
    write: (from, start, place) => places.set(place, Buffer.from(from.subarray(start, start + PAGE_BYTES))),
    read: (into, start, place) => places.get(place).copy(into, start),
  });
}

/**
 * With `isEarly`, only the texts are loaded, and each region is read when it is needed. `loadMore` then goes on with
 * the loading, and `readBytes` counts what was waited for.
 */
export function stateFrom(saved, memory = smallMemory(), isEarly = false) {
  const keysAfter = (start) => [...saved.keys()].filter((key) => key > start).sort();
  let last = '';
  const state = Object.assign(new State(memory), {
    readBytes: 0,
    loadMore(count) {
      const keys = keysAfter(last);
      for (const key of keys.slice(0, count)) state.load((last = key), saved.get(key));
      if (keys.length < count) state.endLoading();
      return keys.length >= count;
    },
  });
  while (state.loadMore(isEarly ? 1 : Infinity)) {
    if (!state.hasTexts) continue;
    state.goOnEarly((prefix) => {
      const values = keysAfter(prefix).flatMap((key) => (key.startsWith(prefix) ? [saved.get(key)] : []));
      for (const { length } of values) state.readBytes += length;
      return values;
    });
    break;
  }
  return state;
}

export function saveInto(saved, changes) {
  for (const [key, value] of changes) {
    if (value === null) saved.delete(key);
    else saved.set(key, value);
  }
  return changes;
}

/**
 * A query under test. With `restores`, it is saved and built anew after each event, and each time it has fired.
 * Two restores in three go on before the state is loaded.
 * With `batches`, events that a job could push together are gathered.
 */
export class Trial {
  static async of(query, options = {}) {
    const planned = plan(query, options);
    return new Trial(planned, await openFunctions(planned, options.functions), options);
  }

  outputs = {};
  /** The rows of all outputs, as they were written. */
  texts = [];
  /** When each row of any output was sent, in seconds after the start. */
  sentAt = [];
  failures = [];
  causes = [];
  saved = new Map();
  #openings = 0;
  #offset = 0;
  #senders = [];
  #gathered;
  #clockMs = START_MS;

  constructor(planned, functions, options) {
    Object.assign(this, { plan: planned, functions, options });
    this.memory = smallMemory(options.pages);
    this.saved = new Map(options.saved);
    for (const { name } of planned.outputs) this.outputs[name] = [];
    this.#open();
  }

  get rows() {
    return this.outputs.output;
  }

  /** `arrival` is in seconds after the start. */
  push(input, row, { arrival, sender = null, ...cause } = {}) {
    const record = recordOf(row);
    const stated = record.get('EventEnqueuedUtcTime');
    const arrivalMs =
      arrival === undefined ? stated && toDateTime(stated, {}).ms : START_MS + Math.round(arrival * 1000);
    const batch = `${input} ${this.options.partitions && Math.floor(arrivalMs / 1000)}`;
    if (this.#gathered?.batch !== batch) {
      this.flush();
      if (this.options.partitions) this.advance((arrivalMs - START_MS) / 1000);
    }
    const place = {
      partition: record.get('PartitionId') ?? 0,
      offset: this.#offset++,
      arrivalMs,
      ...cause,
    };
    const envelopes = Object.assign(new StatedEnvelopes(), {
      sender: (out, row, message) => out.set(row, this.#senders[message]),
    });
    const json = Buffer.from(typeof row === 'string' ? row : toJson(record));
    this.#gathered ??= { batch, events: new Events(input, envelopes, 64) };
    this.#gathered.events.add(new Bytes(json), 0, json.length, place);
    this.#senders.push(sender);
    if (!this.options.batches) this.flush();
  }

  flush() {
    if (!this.#gathered) return;
    const { events } = this.#gathered;
    this.engine.push(
      this.plan.inputs.filter(({ name }) => name.toLowerCase() === events.stream.toLowerCase()),
      events,
    );
    this.#gathered = undefined;
    this.#senders = [];
    this.#restore();
  }

  advance(seconds) {
    this.flush();
    this.#clockMs = START_MS + Math.round(seconds * 1000);
    while (!this.engine.advance(this.#clockMs, () => this.options.restores)) this.#restore();
  }

  finish() {
    this.flush();
    while (!this.engine.finish(() => this.options.restores)) this.#restore();
    this.functions?.dispose();
    return this;
  }

  /** Returns what the checkpoint wrote. */
  save() {
    return saveInto(this.saved, this.engine.takeChanges());
  }

  #restore() {
    if (!this.options.restores) return;
    this.save();
    this.#open();
  }

  #open() {
    const { policy = { name: 'exact' }, partitions, reference = {} } = this.options;
    const write = (output, results) =>
      results.forEach((row) => {
        this.texts.push(results.json(row).toText());
        this.outputs[output].push(JSON.parse(this.texts.at(-1)));
        this.causes.push(results.rows.causeAt(row));
        this.sentAt.push((this.#clockMs - START_MS) / 1000);
      });
    this.state?.dispose();
    this.state = stateFrom(this.saved, this.memory, this.options.isEarly ?? this.#openings++ % 3 > 0);
    const sink = { write, fail: (failure) => this.failures.push(failure) };
    this.engine = new Engine(this.plan, {
      sink,
      policy,
      functions: this.functions,
      state: this.state,
      partitionsOf: partitions && (() => partitions),
    });
    while (!this.engine.restore(() => true));
    if (this.options.restores) this.engine.limitBatches(1);
    for (const [name, rows] of Object.entries(reference))
      this.engine.changeReference(name, { added: timeless(rows.map(recordOf)), dropped: [] });
  }
}

/** As on files. A list of rows is the input `feed`. */
export async function run(query, inputs, options) {
  const trial = await Trial.of(query, options);
  for (const [input, rows] of Object.entries(Array.isArray(inputs) ? { feed: inputs } : inputs))
    for (const row of rows) trial.push(input, row);
  return trial.finish();
}

function canonical(value) {
  if (typeof value === 'number') return Number(value.toPrecision(10));
  if (typeof value === 'string')
    return /^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(value) ? new Date(value).toISOString() : value;
  if (typeof value !== 'object' || value === null) return value;
  return Array.isArray(value)
    ? value.map(canonical)
    : Object.fromEntries(
        Object.entries(value)
          .sort()
          .map(([name, member]) => [name, canonical(member)]),
      );
}

/** For comparing rows as a multiset, datetimes as instants, and numbers to ten digits. */
export const multiset = (rows) => rows.map((row) => JSON.stringify(canonical(row))).sort();
