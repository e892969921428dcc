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
