import path from 'node:path';
import { groupBy } from '#core/base';
import { readText } from '../files.js';
import { FunctionConfig } from './documents.js';
import { locate } from './paths.js';
import { readDocument, type Part, type ProjectFolder } from './project-folder.js';

export interface ProjectFunction {
  readonly name: string;
  /** As Azure names it, such as `JSFunction`, `CSharpFunction` or `MLFunction`. */
  readonly kind: string;
  /** Only JavaScript has one. */
  readonly source?: string;
  readonly outputType?: string;
}

export const isFunction = ({ kind }: Part): boolean => /function/i.test(kind);

/** Scalar functions and aggregates alike: the prefix in the query tells them apart. */
export function functionsOf({ parts }: ProjectFolder): ProjectFunction[] {
  const byStem = groupBy(parts.filter(isFunction), ({ file }) => file.replace(/(\.js)?(\.json)?$/i, ''));
  return [...byStem].map(([stem, [part]]) => {
    const beside = (ending: string) => locate(path.basename(stem) + ending, path.dirname(stem));
    const { kind } = part!;
    const script = /^js/i.test(kind) ? beside('.js') : undefined;
    const config = beside('.js.json') ?? beside('.json');
    const { Name = path.basename(stem), OutputType } = config ? readDocument(FunctionConfig, config) : {};
    return { name: Name, kind, source: script && readText(script), outputType: OutputType };
  });
}
