import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { ESLint } from 'eslint';
import typescript from 'typescript-eslint';
import { beforeAll, expect, test } from 'vitest';
import { run } from '#testing';

// Without Nx's project graph on disk, its rule passes everything.
beforeAll(() => run('npx', ['--no', 'nx', 'show', 'projects']), 120_000);

test.each([
  ['apps/processor/src/main.ts', "import '../../cli/src/main.js';", /boundaries/],
  ['libs/events/src/index.ts', "import '#settings';", /boundaries/],
  ['libs/processor-host/src/index.ts', "import 'pg';", /boundaries/],
  ['libs/database/src/index.ts', "import '#devices';", /boundaries/],
  ['libs/streams/src/index.ts', "import 'kafkajs';", /no-restricted-imports/],
  ['apps/cli/src/main.ts', "export { DeviceId } from '#devices';", /no-restricted-imports/],
])('in %s, lint refuses %s', async (filePath, source, rule) => {
  const eslint = new ESLint({ overrideConfig: typescript.configs.disableTypeChecked });
  const [{ messages }] = await eslint.lintText(source, { filePath });
  expect(messages.map(({ ruleId }) => ruleId).join()).toMatch(rule);
});

test('the architecture page has each project once, in its layer', () => {
  const rows = readFileSync('docs/internals/architecture.md', 'utf8')
    .split('## Projects')[1]
    .matchAll(/^\| (\w+) \| (`.*?) \|/gm);
  const listed = [...rows].flatMap(([, layer, names]) =>
    names.match(/[\w-]+/g).map((name) => `${name} layer:${layer}`),
  );
  const projects = ['apps', 'libs'].flatMap((parent) =>
    readdirSync(parent).map((folder) => JSON.parse(readFileSync(`${parent}/${folder}/project.json`, 'utf8'))),
  );
  expect(listed.sort()).toEqual(projects.map(({ name, tags }) => `${name} ${tags}`).sort());
});

test('the paths in CONTRIBUTING.md exist', () => {
  const paths = readFileSync('CONTRIBUTING.md', 'utf8').match(/(?<=`)(apps|libs|tools|docs)\/[\w./-]+(?=`)/g);
  expect(paths.filter((path) => !existsSync(path))).toEqual([]);
});
