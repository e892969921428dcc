import { existsSync } from 'node:fs';
import path from 'node:path';
import { eventFile, readText } from '#clients/files';
import { TidegateError } from '#core/base';
import type { EventFile } from '#core/definitions';
import { readDocument, TestConfig, type TestCase } from '../projects/documents.js';
import { functionsOf } from '../projects/functions.js';
import { locate } from '../projects/paths.js';
import { folderOf, MANIFEST, openProject, scriptOf } from '../projects/project-folder.js';

export interface TestSuite {
  readonly query: string;
  /** These are JavaScript sources, by name. */
  readonly functions: Record<string, string>;
  readonly cases: readonly TestCase[];
  /** Takes a case's `FilePath` and `Format`. */
  readonly open: (written: string, format?: string) => EventFile;
}

const CONFIG_PLACES = ['testConfig.json', 'test/testConfig.json', 'tests/testConfig.json'];

/** `note` is told of each file that was found in another place than the one written. */
export function readTestSuite(target: string, note: (text: string) => void): TestSuite {
  const config = configIn(target);
  const { Script, TestCases } = readDocument(TestConfig, config);
  const folder = path.dirname(config);
  const home = projectAround(folder) ?? path.join(folder, '..');
  const find = (written: string) => {
    const file = locate(written, folder, home);
    if (!file) throw new TidegateError('file.not_found', `${config} names ${written}, which is not there.`);
    if (path.win32.isAbsolute(written) && file !== written) note(`${written} is not there, so ${file} is used.`);
    return file;
  };
  const script = Script ? find(Script) : scriptOf(openProject(home));
  const functions = functionsOf(openProject(projectAround(path.dirname(script)) ?? path.dirname(script)));
  return {
    query: readText(script),
    functions: Object.fromEntries(functions.flatMap(({ name, source }) => (source ? [[name, source]] : []))),
    cases: TestCases,
    open: (written, format) =>
      /^(\/dev\/null|nul)$/i.test(written)
        ? { format: 'json', open: () => [] }
        : eventFile(find(written), { format: formatOf(written, format) }),
  };
}

function configIn(target: string): string {
  const folder = folderOf(target);
  if (!folder) return target;
  const config = CONFIG_PLACES.map((place) => locate(place, folder)).find(Boolean);
  if (config) return config;
  throw new TidegateError('file.not_found', `${folder} has none of ${CONFIG_PLACES.join(', ')}.`);
}

function projectAround(folder: string): string | undefined {
  if (existsSync(path.join(folder, MANIFEST))) return folder;
  const parent = path.join(folder, '..');
  return path.resolve(parent) === path.resolve(folder) ? undefined : projectAround(parent);
}

/** `json` reads arrays and JSON Lines alike. */
function formatOf(file: string, stated = /\.csv$/i.test(file) ? 'csv' : 'json'): 'json' | 'csv' {
  const format = stated.toLowerCase();
  if (format === 'json' || format === 'csv') return format;
  throw new TidegateError('file.unsupported', `${file} is ${stated}, which cannot be read.`, 'Save it as JSON or CSV.');
}
