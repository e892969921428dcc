import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { TidegateError } from '#core/base';
import { Manifest, readDocument } from './documents.js';
import { filesIn, locate } from './paths.js';

export const MANIFEST = 'asaproj.json';
const PART_FOLDERS = ['Inputs', 'LocalInputs', 'Outputs', 'Functions'];

/** A part is a file of settings, or a function's source. */
export interface Part {
  readonly file: string;
  /** It is Azure's name, such as `Input`, `InputMock` or `JSFunction`. */
  readonly kind: string;
}

export interface ProjectFolder {
  readonly folder: string;
  readonly startFile: string | undefined;
  /** Those that the manifest lists come first. */
  readonly parts: readonly Part[];
  /** These are listed, but not there. Files that hold keys are often kept out of a repository. */
  readonly absent: readonly string[];
}

/** Takes the folder itself, or the project file in it, which is `NAME.asaproj` for Visual Studio. */
export function folderOf(target: string): string | undefined {
  if (statSync(target).isDirectory()) return target;
  return /asaproj(\.json)?$/i.test(target) ? path.dirname(target) : undefined;
}

export function openProject(folder: string): ProjectFolder {
  const manifest = locate(MANIFEST, folder);
  const { startFile, configurations } = manifest ? readDocument(Manifest, manifest) : Manifest.parse({});
  const listed = configurations.map(({ filePath, subType }) => ({
    filePath,
    file: locate(filePath, folder),
    kind: subType,
  }));
  const parts = listed.flatMap(({ file, kind }) => (file ? { file, kind } : []));
  return {
    folder,
    startFile,
    parts: [...parts, ...partsInPlace(folder).filter(({ file }) => !parts.some((part) => part.file === file))],
    absent: listed.filter(({ file }) => !file).map(({ filePath }) => filePath),
  };
}

/** A manifest may list nothing. Sample events lie in the same folders, and are told apart by having no `ScriptType`. */
function partsInPlace(folder: string): Part[] {
  const typed = (file: string) => {
    // A sample may be in any encoding. In UTF-16, every other byte of these letters is zero.
    const [, kind] = /"ScriptType"\s*:\s*"(\w+)"/i.exec(readFileSync(file, 'latin1').replaceAll('\0', '')) ?? [];
    return kind ? { file, kind } : [];
  };
  return [
    ...filesIn(folder, /^JobConfig\.json$/i).map((file) => ({ file, kind: 'JobConfig' })),
    ...PART_FOLDERS.flatMap((name) => filesIn(locate(name, folder), /\.json$/i)).flatMap(typed),
    ...filesIn(locate('Functions', folder), /\.js$/i).map((file) => ({ file, kind: 'JSFunction' })),
  ];
}

export function scriptOf({ folder, startFile }: ProjectFolder): string {
  if (startFile) {
    const script = locate(startFile, folder);
    if (script) return script;
    throw new TidegateError('file.not_found', `${MANIFEST} names the script ${startFile}, which is not in ${folder}.`);
  }
  const [script, ...others] = filesIn(folder, /\.asaql$/i);
  if (!script) throw new TidegateError('file.not_found', `${folder} holds no Stream Analytics script (*.asaql).`);
  if (others.length === 0) return script;
  throw new TidegateError(
    'file.invalid',
    `${folder} holds several scripts.`,
    `Name one as "startFile" in ${MANIFEST}.`,
  );
}
