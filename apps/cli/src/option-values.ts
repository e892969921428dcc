// Parsers for the values of options. Commander prints what they throw, with the option's name.
import { InvalidArgumentError } from 'commander';
import { parseExact } from '#core/base';

export const numberFrom =
  (min: number, max: number, kind: 'whole number' | 'number' = 'whole number') =>
  (text: string): number => {
    const value = text.trim() === '' ? NaN : Number(text);
    if (value >= min && value <= max && (kind === 'number' || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(`Expected a ${kind} from ${min} to ${max}.`);
  };

export function jsonValue(text: string): unknown {
  try {
    return parseExact(text);
  } catch {
    throw new InvalidArgumentError(`Expected JSON in the shell's quotes, such as '{"on":true}' or '"text"'.`);
  }
}

/** Gathers a repeated `NAME=VALUE` option. */
export const pairs =
  <Value>(parse: (text: string, name: string) => Value) =>
  (pair: string, earlier: Record<string, Value> = {}): Record<string, Value> => {
    const [name, text] = pair.split(/=(.*)/s, 2);
    if (!name || text === undefined) throw new InvalidArgumentError('Expected NAME=VALUE.');
    if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`"${name}" is given twice.`);
    return { ...earlier, [name]: parse(text, name) };
  };
