import { Option } from 'commander';
import { readText } from '#clients/files';
import { authenticationOf, type ProofChoices, type TopicProfile } from '#core/api';
import { errorText, isJsonObject, TidegateError } from '#core/base';
import type { OptionSet } from '../cli-command.js';

export interface IdentityChoices extends ProofChoices {
  readonly profile?: string | false;
  readonly topic?: string;
  readonly userName?: string;
  readonly password?: string | false;
  readonly gateway?: string | false;
}

const caOption = (flags: string, description: string) =>
  new Option(flags, description).conflicts(['key', 'thumbprint']);

export const identityOptions: OptionSet = (command) =>
  command
    .option('--key <key>', 'its primary key: 16 to 64 bytes in base64')
    .addOption(new Option('--thumbprint <hex>', 'the SHA-1 or SHA-256 hash of its certificate').conflicts('key'))
    .addOption(caOption('--authority <name>', 'the registered CA that signs its certificate'))
    .addOption(caOption('--ca-signed', "as --authority, with the hub's only CA or else that of its first connection"))
    .option('--profile <profile>', 'for firmware with topics of its own: tasmota, shelly, one of yours or a JSON file')
    .option('--topic <name>', "the firmware's topic or prefix (default: the id)")
    .option('--password <password>', 'the one that its firmware has, or its hash from Mosquitto')
    .option('--user-name <name>', 'the one that goes with that password (default: the id)')
    .option('--gateway <name>', 'the device, or policy/NAME, that speaks for it through a decoder');

/** Turns the options into members of an identity. */
export function identityOf(choices: IdentityChoices, storedProfile?: TopicProfile) {
  // An unset shell variable must not pass for "make one up".
  const empty = (['key', 'thumbprint', 'authority'] as const).find((option) => choices[option] === '');
  if (empty) throw new TidegateError('input.invalid', `--${empty} is empty.`);
  return {
    authentication: authenticationOf(choices),
    authority: choices.authority,
    topicProfile: profileOf(choices, storedProfile),
    userName: choices.userName,
    password: choices.password === false ? null : choices.password,
    gateway: choices.gateway === false ? null : choices.gateway,
  };
}

function profileOf({ profile, topic }: IdentityChoices, stored?: TopicProfile): object | null | undefined {
  const base = profile === undefined ? stored : profile !== false && { topic: stored?.topic, ...readProfile(profile) };
  if (topic === undefined) return base === false ? null : base;
  if (base) return { ...base, topic };
  throw new TidegateError('input.invalid', '--topic belongs to a topic profile.', 'Give --profile too.');
}

function readProfile(given: string): object {
  if (!/[./]/.test(given)) return { name: given };
  const text = readText(given);
  try {
    const profile: unknown = JSON.parse(text);
    if (isJsonObject(profile)) return profile;
    throw new Error('It holds no object');
  } catch (error) {
    throw new TidegateError(
      'file.invalid',
      `${given} is not a topic profile: ${errorText(error)}.`,
      'Write one such as {"publish":["sensors/{topic}/#"],"subscribe":["set/{topic}/#"]}.',
    );
  }
}
