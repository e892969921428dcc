import { InvalidArgumentError, type Command } from 'commander';
import { parseExact } from '#json';
import { readSettings, type Settings } from '#settings';
import { HubClient } from './hub-client.js';

export interface CommonOptions {
  readonly data?: string;
  readonly json?: boolean;
}

const withExample = (command: Command, description: string, example: string) =>
  command.description(description).addHelpText('after', `\nExample:\n  tidegate ${example}`);

/** A command that holds verbs. */
export const noun = (parent: Command, name: string, description: string, example: string): Command =>
  withExample(parent.command(name), description, example);

export const verb = (parent: Command, usage: string, description: string, example: string): Command =>
  withExample(parent.command(usage), description, example).option(
    '--data <dir>',
    'the data folder of `tidegate up` (default: .tidegate)',
  );

/** A verb whose result can be printed as JSON. */
export const query = (...definition: Parameters<typeof verb>): Command =>
  verb(...definition).option('--json', 'print JSON');

/** `--data` outranks the environment, `TIDEGATE_URL` included. */
export function settingsFor({ data }: CommonOptions): Settings {
  const settings = readSettings();
  return data === undefined ? settings : { ...settings, data, url: undefined };
}

export const hubFor = (options: CommonOptions): HubClient => HubClient.find(settingsFor(options));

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

/** Aborts on Ctrl-C, on a request to end, or when the terminal closes. */
export function untilInterrupted(): AbortSignal {
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interrupted.abort());
  process.stdout.on('error', () => interrupted.abort());
  return interrupted.signal;
}

export const aborted = (signal: AbortSignal): Promise<void> =>
  new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));
