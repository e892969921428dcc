import type { Command } from 'commander';
import { readSettings, type Settings } from '#platform/settings';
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
