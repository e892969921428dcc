import { plainText } from '#core/base';
import { DataError } from '../values/data-error.js';
import { DateTime } from '../values/date-time.js';
import { isRecord } from '../values/record.js';
import { doubleOf, float, integer, isArray, type Value } from '../values/value.js';
import { MESSAGE_LENGTH } from './driver.js';

export type Action = 'find' | 'call' | 'aggregate' | 'describe';
export type Result = Value | DataError;

type Written = null | boolean | number | string | Written[] | { ms: number } | { fields: [string, Written][] };
/** Numbers and short texts are in their places. Each other result has a null there, and an entry behind. */
type Reply = [plain: (number | string | null)[], ...others: { at: number; value?: Written; error?: unknown }[]];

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

  get isFull(): boolean {
    return this.#values.length >= MESSAGE_LENGTH;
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
    let text = '';
    if (isArray(value)) {
      let index = 0;
      for (const item of value) text += `${index > 0 ? ',' : ''}${this.#writeAt(index++, item)}`;
      return `[${text}]`;
    }
    if (isRecord(value)) {
      for (const [name, field] of value) text += `${text && ','}${JSON.stringify(name)}:${this.#writeAt(name, field)}`;
      return `{${text}}`;
    }
    if (!(value instanceof DateTime)) return `${doubleOf(value)}`;
    this.#datePaths += `,${JSON.stringify(this.#path)}`;
    return `${value.ms}`;
  }
}

/** Gives a result for each call that the driver came to. */
export function readReply(text: string, functionName: string): Result[] {
  const [plain, ...others] = JSON.parse(text) as Reply;
  const failure = (cause: string) => new DataError(`The function ${functionName} failed: ${cause}`);
  const results: Result[] = plain.map(valueOf);
  for (const { at, value, error } of others) {
    try {
      results[at] = value === undefined ? failure(`${plainText(String(error), 250)}.`) : valueOf(value);
    } catch (unusable) {
      if (!(unusable instanceof DataError)) throw unusable;
      results[at] = failure(unusable.message);
    }
  }
  return results;
}

function valueOf(written: Written): Value {
  if (typeof written === 'number') {
    if (Number.isSafeInteger(written)) return written;
    const isLong = Number.isInteger(written) && written >= -(2 ** 63) && written < 2 ** 63;
    return isLong ? integer(BigInt(written)) : float(written);
  }
  if (typeof written !== 'object' || written === null) return written;
  if (Array.isArray(written)) return written.map(valueOf);
  if ('ms' in written) return new DateTime(written.ms);
  return new Map(written.fields.map(([name, field]) => [name, valueOf(field)]));
}
