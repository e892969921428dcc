import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { ESLint } from 'eslint';
import typescript from 'typescript-eslint';
import { beforeAll, expect, test } from 'vitest';
import { run } from '#testing';

const sourceFiles = ['apps', 'libs'].flatMap((top) =>
  readdirSync(top, { recursive: true }).map((file) => `${top}/${file}`),
);

// Without Nx's project graph on disk, its rule passes everything.
beforeAll(() => run('npx', ['--no', 'nx', 'show', 'projects']), 120_000);

test.each([
  ['apps/processor/src/main.ts', "import '../../cli/src/main.js';", /boundaries/],
  ['libs/core/events/src/index.ts', "import '#platform/settings';", /boundaries/],
  ['libs/streams/leases/src/index.ts', "import 'pg';", /boundaries/],
  ['libs/platform/postgres/src/index.ts', "import '#devices/registry';", /boundaries/],
  ['libs/data/ingestion/src/index.ts', "import '#devices/mqtt';", /boundaries/],
  ['libs/clients/sdk/src/index.ts', "import '#platform/postgres';", /boundaries/],
  ['libs/streams/streams/src/index.ts', "import 'kafkajs';", /no-restricted-imports/],
  ['apps/cli/src/main.ts', "export type { Twin } from '#devices/registry';", /boundaries/],
  ['apps/console/src/app.tsx', "import '#languages/odata';", /boundaries/],
])('in %s, lint refuses %s', async (filePath, source, rule) => {
  const eslint = new ESLint({ overrideConfig: typescript.configs.disableTypeChecked });
  const [{ messages }] = await eslint.lintText(source, { filePath });
  expect(messages.map(({ ruleId }) => ruleId).join()).toMatch(rule);
});

test('the architecture page has each library once, in its domain', () => {
  const rows = readFileSync('docs/internals/architecture.md', 'utf8')
    .split('## Domains')[1]
    .matchAll(/^\| `(\w+)` \| (`.*?) \|/gm);
  const listed = [...rows].flatMap(([, domain, names]) => names.match(/[\w-]+/g).map((name) => `${domain}/${name}`));
  const projects = sourceFiles.filter((file) => /^libs\/.*\/project\.json$/.test(file));
  const tagged = projects.map((file) => {
    const [, domain, name] = file.split('/');
    expect(JSON.parse(readFileSync(file, 'utf8')).tags).toContain(`domain:${domain}`);
    return `${domain}/${name}`;
  });
  expect(listed.sort()).toEqual(tagged.sort());
});

test('only one library writes to each table', () => {
  const writers = {};
  for (const file of sourceFiles.filter((file) => /\.ts$/.test(file) && !/\.spec\.|\/migrations\//.test(file))) {
    const statements = /(?:INSERT INTO|DELETE FROM|(?<!FOR |DO |KEY )UPDATE) ([a-z_]+)/g;
    for (const [, table] of readFileSync(file, 'utf8').matchAll(statements))
      (writers[table] ??= new Set()).add(file.split('/src/')[0]);
  }
  expect(writers.outbox).toEqual(new Set(['libs/streams/outbox']));
  expect(Object.entries(writers).filter(([, libraries]) => libraries.size > 1)).toEqual([]);
});

test('the paths in CONTRIBUTING.md exist', () => {
  const paths = readFileSync('CONTRIBUTING.md', 'utf8').match(/(?<=`)(apps|libs|tools|docs)\/[\w./-]+(?=`)/g);
  expect(paths.filter((path) => !existsSync(path))).toEqual([]);
});
