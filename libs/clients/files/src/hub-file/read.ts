// Reads a hub file, or a folder of them, with the files and variables that it refers to.
import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import {
  EXPORTED_SECRET_PREFIX,
  outlineOf,
  slotsOf,
  sourceIn,
  type FileEntry,
  type FileFault,
  type Slot,
} from '#core/api';
import { errorText, isJsonObject, parseInput, TidegateError } from '#core/base';
import { eventFile, readText } from '../local-files.js';
import { refusal, type PlacedFault } from './faults.js';

type Secrets = Readonly<Record<string, unknown>>;
type Place = (fault: FileFault) => PlacedFault;

export interface HubFile {
  /** As the user gave it. */
  readonly name: string;
  readonly folder: string;
  /** Those of all its files, joined. */
  readonly sections: Record<string, unknown[]>;
  /** How many secrets stay as the hub has them, since their variables are not set. */
  readonly keptSecrets: number;
  readonly place: Place;
}

export async function readHubFile(name: string, secretsFile?: string): Promise<HubFile> {
  // The parser is slow to load, and most commands never need it.
  const { parseYaml } = await import('./yaml-source.js');
  const isFolder = statSync(name, { throwIfNoEntry: false })?.isDirectory();
  const folder = isFolder ? name : path.dirname(name);
  const secrets = secretsFile === undefined ? {} : readSecrets(secretsFile);
  const sections: HubFile['sections'] = {};
  /** For each section, the files that have a part of it, and the index at which each part begins. */
  const parts: Record<string, { start: number; place: Place }[]> = {};
  const faults: PlacedFault[] = [];
  let keptSecrets = 0;

  for (const file of isFolder ? yamlFilesIn(name) : [name]) {
    const { value, lineOf } = parseYaml(readText(file), file);
    const place: Place = (fault) => ({ file, line: lineOf(fault.path), message: withMember(fault) });
    const outline = outlineOf(value);
    faults.push(
      ...[...outline.faults, ...outline.entries.flatMap((entry) => fillIn(entry, folder, secrets))].map(place),
    );
    keptSecrets += outline.entries.flatMap(unsetSecretsOf).length;
    for (const { section } of outline.kinds) {
      const earlier = sections[section] ?? [];
      (parts[section] ??= []).push({ start: earlier.length, place });
      sections[section] = earlier.concat((value as HubFile['sections'])[section]);
    }
  }
  if (faults.length > 0) throw refusal(faults);

  const place: Place = ({ path: [section = '', index, ...within], message }) => {
    const part = parts[section]?.findLast(({ start }) => start <= Number(index ?? 0));
    if (!part) return { file: name, line: 1, message };
    return part.place({
      path: index === undefined ? [section] : [section, Number(index) - part.start, ...within],
      message,
    });
  };
  return { name, folder, sections, keptSecrets, place };
}

export const unsetSecretsOf = (entry: FileEntry): Slot[] =>
  slotsOf(entry, 'secret').filter(({ holder, member }) => sourceIn(holder[member], 'env') !== undefined);

function withMember({ path, message }: FileFault): string {
  const isIndex = (step: unknown) => /^\d+$/.test(String(step));
  // An entry is known by its line, and an item within it by the name of its list.
  const member = path.length === 2 ? undefined : path.findLast((step) => !isIndex(step));
  return member === undefined ? message : `${member}: ${message}`;
}

function yamlFilesIn(folder: string): string[] {
  const names = readdirSync(folder).filter((name) => /^[^.].*\.ya?ml$/i.test(name));
  if (names.length === 0)
    throw new TidegateError('file.not_found', `The folder "${folder}" has no .yaml or .yml file.`);
  return names.sort().map((name) => path.join(folder, name));
}

function readSecrets(file: string): Secrets {
  const text = readText(file);
  try {
    return parseInput(z.record(z.string(), z.unknown()), JSON.parse(text), file);
  } catch {
    // The parser's own words might quote a secret.
    throw new TidegateError(
      'file.invalid',
      `${file} is not a JSON object of names and values, as \`tidegate export --secrets\` writes.`,
    );
  }
}

/** Puts the content of each `{file}` and `{env}` in its place. */
function fillIn(entry: FileEntry, folder: string, secrets: Secrets): FileFault[] {
  const textOf = (value: unknown, isSecret: boolean) => {
    const file = sourceIn(value, 'file');
    const name = sourceIn(value, 'env');
    // An export's values are exact, whatever their type and their spaces.
    if (name !== undefined && process.env[name] === undefined && Object.hasOwn(secrets, name)) return secrets[name];
    const text = file === undefined ? process.env[name ?? ''] : readText(path.resolve(folder, file));
    if (text) return isSecret ? text.trim() : text;
    if (name === undefined) return text ?? value;
    if (isSecret && text === undefined && name.startsWith(EXPORTED_SECRET_PREFIX)) return value;
    throw new TidegateError(
      'setting.invalid',
      `The environment variable ${name} is ${text === '' ? 'empty' : 'not set'}.`,
    );
  };
  const tableOf = (value: unknown) => {
    if (!isJsonObject(value) || typeof value.file !== 'string') return value;
    const { file, ...options } = value;
    const at = path.resolve(folder, file);
    return { file: { ...options, format: eventFile(at, {}).format, text: readText(at) } };
  };
  const fill = (slots: readonly Slot[], read: (value: unknown) => unknown) =>
    slots.flatMap(({ holder, member, path: within }) => {
      try {
        holder[member] = read(holder[member]);
        return [];
      } catch (error) {
        return { path: [...entry.path, ...within], message: errorText(error) };
      }
    });
  return [
    ...fill(slotsOf(entry, 'secret'), (value) => textOf(value, true)),
    ...fill(slotsOf(entry, 'texts'), (value) => textOf(value, false)),
    ...fill(slotsOf(entry, 'tables'), tableOf),
  ];
}
