import path from 'node:path';
import { readText } from '#clients/files';
import { TidegateError } from '#core/base';
import { InputConfig, JobConfig, LocalInput, OutputConfig, readDocument } from './documents.js';
import { functionsOf, isFunction, type ProjectFunction } from './functions.js';
import { isSame } from './names.js';
import { locate } from './paths.js';
import { folderOf, MANIFEST, openProject, scriptOf, type Part } from './project-folder.js';

/** This is all that a project says about its job. */
export interface Project {
  readonly query: string;
  readonly config: JobConfig | undefined;
  readonly inputs: readonly InputConfig[];
  /** Each has a `FilePath` only if that file is there. */
  readonly localInputs: readonly LocalInput[];
  readonly outputs: readonly OutputConfig[];
  readonly functions: readonly ProjectFunction[];
  readonly absent: readonly string[];
  /** A job has no use for these. */
  readonly otherParts: readonly Part[];
}

const KINDS = ['JobConfig', 'Input', 'InputMock', 'Output'] as const;

/** Azure's tools name a file after its input or output, and leave it without a name until that is filled in. */
const stemOf = (file: string) => path.parse(file).name;

export function readProject(target: string): Project {
  const folder = folderOf(target);
  if (!folder)
    throw new TidegateError('file.invalid', `${target} is no project.`, `Give its folder, or its ${MANIFEST}.`);
  const project = openProject(folder);
  const filesOf = (kind: (typeof KINDS)[number]) =>
    project.parts.filter((part) => isSame(part.kind, kind)).map(({ file }) => file);
  const [config] = filesOf('JobConfig');
  return {
    query: readText(scriptOf(project)),
    config: config === undefined ? undefined : readDocument(JobConfig, config),
    inputs: filesOf('Input').map((file) => ({ Name: stemOf(file), ...readDocument(InputConfig, file) })),
    localInputs: filesOf('InputMock').map((file) => {
      const {
        Name = stemOf(file).replace(/^Local_/i, ''),
        InputAlias = Name,
        FilePath,
      } = readDocument(LocalInput, file);
      return { InputAlias, FilePath: FilePath && locate(FilePath, path.dirname(file), folder) };
    }),
    outputs: filesOf('Output').map((file) => ({ Name: stemOf(file), ...readDocument(OutputConfig, file) })),
    functions: functionsOf(project),
    absent: project.absent,
    otherParts: project.parts.filter((part) => !isFunction(part) && !KINDS.some((kind) => isSame(part.kind, kind))),
  };
}
