import { z } from 'zod';
import { parseInput } from '#core/base';
import { CommandGrounds, CommandSettings } from '#core/device-model';
import { encodeBody } from '#core/events';
import type { CommandEffect } from '../effects.js';
import type { Outcome } from '../outcome.js';

const SendOptions = CommandSettings.extend({
  ...CommandGrounds.shape,
  minGapSeconds: z.number().nonnegative().optional(),
});

type Command = Outcome<CommandEffect>['effects'][number];
type Options = Readonly<Record<string, unknown>>;

/** A rule asks for the same command with event after event. That is checked and encoded once. */
export class CheckedCommands {
  readonly #byText = new Map<string, { readonly options: Options; readonly command: Command }>();

  /** It has no device and no cause yet. Commands share their `body` only if they are alike in all else. */
  get(body: unknown, options: Options): Command {
    const isJson = typeof body !== 'string';
    const text = body instanceof Uint8Array ? undefined : isJson ? (JSON.stringify(body) as string | undefined) : body;
    const known = text === undefined ? undefined : this.#byText.get(text);
    if (known?.command.isJson === isJson && areSame(known.options, options)) return known.command;
    const settings = parseInput(SendOptions, options, 'options for sendCommand');
    const command = { kind: 'command' as const, ...settings, ...encodeBody(body), deviceId: '', cause: undefined };
    if (text !== undefined) this.#byText.set(text, { options, command });
    return command;
  }
}

/** An object among them may have been changed in place. */
function areSame(first: Options, second: Options): boolean {
  for (const name in first) if (first[name] !== second[name] || typeof first[name] === 'object') return false;
  for (const name in second) if (!(name in first)) return false;
  return true;
}
