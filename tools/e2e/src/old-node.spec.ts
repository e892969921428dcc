import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Linter } from 'eslint';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '#platform/settings';
import { run } from '#testing';

const ENTRIES = ['bin/tidegate.js', 'tools/setup/install.mjs'].map((file) => path.join(PACKAGE_ROOT, file));

/** Node 12 has ECMAScript 2020 without `?.` and `??`, and most of its releases know no `node:` modules. */
const NODE_12 = {
  languageOptions: { ecmaVersion: 2020 },
  rules: {
    'no-restricted-syntax': ['error', 'ChainExpression', '[operator="??"]', 'ImportDeclaration[source.value=/^node:/]'],
  },
};

/** Node parses all of these before it runs any. */
function withStaticImports(file) {
  const imports = [...readFileSync(file, 'utf8').matchAll(/^import (?:.* from )?'(\..*)';$/gm)];
  return [file, ...imports.flatMap(([, name]) => withStaticImports(path.resolve(path.dirname(file), name)))];
}

test.each(ENTRIES)('%s loads on Node 12', (entry) => {
  for (const file of withStaticImports(entry))
    expect(new Linter().verify(readFileSync(file, 'utf8'), NODE_12), file).toEqual([]);
});

test.each(ENTRIES)('%s says that Node is too old', async (entry) => {
  const pretend = `Object.defineProperty(process.versions, 'node', { value: '20.18.3' })`;
  const { code, stderr } = await run(process.execPath, [`--import=data:text/javascript,${pretend}`, entry]);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/^Tidegate needs Node 20.19 or later/) });
});
