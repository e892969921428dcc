import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Linter } from 'eslint';
import typescript from 'typescript-eslint';
import { expect, onTestFinished, test } from 'vitest';
import { noCircularImports } from './no-circular-imports.js';

function faultsIn(files) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'tidegate-lint-'));
  onTestFinished(() => fs.rmSync(cwd, { recursive: true }));
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(cwd, name), text);
  const config = {
    files: ['*.ts'],
    languageOptions: { parser: typescript.parser },
    plugins: { local: { rules: { circles: noCircularImports } } },
    rules: { 'local/circles': 'error' },
  };
  return new Linter({ cwd }).verify(files['a.ts'], config, path.join(cwd, 'a.ts')).map(({ message }) => message);
}

test('a circle is named, also if it runs through types, exports and components', () => {
  const files = {
    'a.ts': "import type { B } from './b.js';",
    'b.ts': "export { B } from './c';",
    'c.tsx': "import { type A } from './a.js';",
  };
  expect(faultsIn(files)).toEqual(['These files import each other in a circle: a.ts > b.ts > c.tsx > a.ts.']);
});

test('a file is not blamed for a circle that it only leads to', () => {
  expect(faultsIn({ 'a.ts': "import './b.js';", 'b.ts': "import './c.js';", 'c.ts': "import './b.js';" })).toEqual([]);
});
