import path from 'node:path';
import { readText } from '#clients/files';
import { groupBy, must } from '#core/base';
import { FunctionConfig, readDocument } from './documents.js';
import { locate } from './paths.js';
import type { Part, ProjectFolder } from './project-folder.js';

export interface ProjectFunction {
  readonly name: string;
  /** It is Azure's name, such as `JSFunction`, `CSharpFunction` or `MLFunction`. */
  readonly kind: string;
  /** Only JavaScript has one. */
  readonly source?: string;
  readonly outputType?: string;
}

export const isFunction = ({ kind }: Part): boolean => /function/i.test(kind);

/** It gives scalar functions and aggregates alike. The prefix in the query tells them apart. */
export function functionsOf({ parts }: ProjectFolder): ProjectFunction[] {
  const byStem = groupBy(parts.filter(isFunction), ({ file }) => file.replace(/(\.js)?(\.json)?$/i, ''));
  return [...byStem].map(([stem, [part]]) => {
    const beside = (ending: string) => locate(path.basename(stem) + ending, path.dirname(stem));
    const { kind } = must(part, 'no group is empty');
    const script = /^js/i.test(kind) ? beside('.js') : undefined;
    const config = beside('.js.json') ?? beside('.json');
    const { Name = path.basename(stem), OutputType } = config ? readDocument(FunctionConfig, config) : {};
    return { name: Name, kind, source: script && readText(script), outputType: OutputType };
  });
}
