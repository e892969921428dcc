// Nothing that is stored is dropped until a person has seen how much, or has allowed it beforehand.
import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import type { Loss } from '#core/api';
import { plainText, TidegateError } from '#core/base';
import type { LossQuestion } from '#hub/apply';
import { hubFor, type CommonOptions } from './define.js';
import type { HubClient } from './hub-client.js';
import { say } from './output.js';

export interface LossOptions extends CommonOptions {
  readonly allowLoss?: boolean;
}

export const withLossOption = (command: Command): Command =>
  command.option('--allow-loss', 'drop stored rows, events and dead letters without asking');

export const countLoss = (hub: HubClient, question: { kind: string; name: string; change?: object }): Promise<Loss> =>
  hub.call('POST', '/api/losses', { body: question });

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

/** The action of a `delete` verb. */
export const deleting =
  (kind: Exclude<LossQuestion['kind'], 'dead-letters'>, address: (name: string) => string) =>
  async (name: string, options: LossOptions): Promise<void> => {
    const hub = hubFor(options);
    const { summary } = await countLoss(hub, { kind, name });
    await demandConsent(summary ? [`Deleting ${kind} ${name} would drop ${summary}.`] : [], options);
    await hub.call('DELETE', address(name));
    say(`Deleted ${kind} ${name}${summary ? `, with ${summary}` : ''}.`);
  };
