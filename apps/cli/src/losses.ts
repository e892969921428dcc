// Nothing that is stored is dropped until a person has seen how much, or has allowed it beforehand.
import { createInterface } from 'node:readline';
import type { HubClient } from '#core/api';
import { plainText, TidegateError } from '#core/base';
import type { OptionSet } from './cli-command.js';

export interface LossOptions {
  readonly allowLoss?: boolean;
}

export const lossOption: OptionSet = (command) =>
  command.option('--allow-loss', 'drop stored rows, events and dead letters without asking');

/** It says what a deletion or a change would drop, if anything. */
export const lossOf = async (hub: HubClient, body: { kind: string; name: string; change?: object }) =>
  (await hub.call('POST /api/losses', { body })).summary;

interface Terminal {
  readonly input: NodeJS.ReadableStream & { readonly isTTY?: boolean };
  readonly output: NodeJS.WritableStream & { readonly isTTY?: boolean };
}

/** What comes through a pipe is no person's answer. An input that ends is a no. */
export async function isAgreed(
  warning: string,
  { input, output }: Terminal = { input: process.stdin, output: process.stderr },
): Promise<boolean> {
  if (!input.isTTY || !output.isTTY) return false;
  output.write(`${warning}\nGo on? [y/N] `);
  const lines = createInterface({ input });
  const { value: answer = '' } = (await lines[Symbol.asyncIterator]().next()) as { value?: string };
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** Each of `losses` is a sentence. Returns only if there is none, or they are allowed. */
export async function demandConsent(
  losses: readonly string[],
  { allowLoss }: LossOptions,
  remedy = 'If that is meant, give --allow-loss.',
): Promise<void> {
  const warning = losses.map((loss) => plainText(loss)).join('\n');
  if (losses.length === 0 || allowLoss || (await isAgreed(warning))) return;
  throw new TidegateError('loss.conflict', `${warning}\nNothing was changed.`, remedy);
}
