import { DateTime } from '../values/date-time.js';
import { isRecord } from '../values/record.js';
import { doubleOf, float, integer, isArray, type Value } from '../values/value.js';

export type Action = 'find' | 'call' | 'init' | 'accumulate' | 'computeResult' | 'describe';

type Reply = null | boolean | number | string | Reply[] | { ms: number } | { fields: [string, Reply][] };

/** This is JSON for the driver: the action, its values, and then the path to each value that is a datetime. */
export class Request {
  #values = '';
  #datePaths = '';
  #count = 0;
  readonly #path: (string | number)[] = [];

  constructor(
    private readonly action: Action,
    values: readonly Value[] = [],
  ) {
    for (const value of values) this.add(value);
  }

  get length(): number {
    return this.#values.length;
  }

  add(value: Value): void {
    this.#values += `${this.#count > 0 ? ',' : ''}${this.#writeAt(this.#count++, value)}`;
  }

  toString(): string {
    return `["${this.action}",[${this.#values}]${this.#datePaths}]`;
  }

  #writeAt(step: string | number, value: Value): string {
    if (typeof value === 'string') return JSON.stringify(value);
    if (typeof value !== 'object' || value === null) return `${value}`;
    this.#path.push(step);
    const text = this.#write(value);
    this.#path.pop();
    return text;
  }

  #write(value: Value & object): string {
    if (isArray(value)) return `[${value.map((item, index) => this.#writeAt(index, item)).join()}]`;
    if (isRecord(value))
      return `{${[...value].map(([name, field]) => `${JSON.stringify(name)}:${this.#writeAt(name, field)}`).join()}}`;
    if (!(value instanceof DateTime)) return `${doubleOf(value)}`;
    this.#datePaths += `,${JSON.stringify(this.#path)}`;
    return `${value.ms}`;
  }
}

export const readReply = (text: string): Value => valueOf(JSON.parse(text) as Reply);

function valueOf(reply: Reply): Value {
  if (typeof reply === 'number') {
    if (Number.isSafeInteger(reply)) return reply;
    return Number.isInteger(reply) && reply >= -(2 ** 63) && reply < 2 ** 63 ? integer(BigInt(reply)) : float(reply);
  }
  if (typeof reply !== 'object' || reply === null) return reply;
  if (Array.isArray(reply)) return reply.map(valueOf);
  return 'ms' in reply ? new DateTime(reply.ms) : new Map(reply.fields.map(([name, field]) => [name, valueOf(field)]));
}
