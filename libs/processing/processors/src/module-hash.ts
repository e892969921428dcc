import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import path from 'node:path';

const RELATIVE_IMPORT = /\b(?:from|import|require)[\s(]*['"](\.\.?\/[^'"\n]+)['"]/g;

/** TypeScript imports a file by the name that it would have once it is compiled, or by none. */
const spellingsOf = (file: string) => [file, file.replace(/\.js$/, '.ts'), `${file}.ts`, `${file}.js`];

/** Of a module, and of the files that it imports by relative paths. */
export async function hashOfModule(file: string): Promise<string> {
  const hash = createHash('sha256');
  // The loop also visits what is added to the set while it runs.
  const files = new Set([file]);
  for (const each of files) {
    const source = await readFile(each, 'utf8').catch(() => '');
    hash.update(source);
    for (const [, imported = ''] of source.matchAll(RELATIVE_IMPORT))
      for (const spelling of spellingsOf(path.resolve(path.dirname(each), imported))) files.add(spelling);
  }
  return hash.digest('hex');
}
