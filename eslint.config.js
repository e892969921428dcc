import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import typescript from 'typescript-eslint';

const layer = (name, mayUse, more) => ({
  sourceTag: `layer:${name}`,
  onlyDependOnLibsWithTags: mayUse.map((used) => `layer:${used}`),
  ...more,
});
const SERVER_PACKAGES = ['@nestjs/*', 'typeorm', 'pg', 'fastify', 'kafkajs'];

// Apps never import each other, and no library imports in a circle: the rule checks both by itself.
const boundaries = {
  // A library's tests use the harness, which uses the library's types.
  ignoredCircularDependencies: [['*', 'testing']],
  depConstraints: [
    layer('pure', ['pure'], { bannedExternalImports: SERVER_PACKAGES }),
    layer('machine', ['pure', 'machine'], { bannedExternalImports: SERVER_PACKAGES }),
    layer('client', ['pure', 'machine', 'client'], {
      bannedExternalImports: SERVER_PACKAGES.filter((name) => name !== 'kafkajs'),
    }),
    layer('server', ['pure', 'machine', 'client', 'server']),
    layer('app', ['pure', 'machine', 'client', 'server']),
    layer('tool', ['pure', 'machine', 'client', 'server', 'tool']),
  ],
};
const TESTS = ['**/*.spec.ts', 'libs/*/src/testing/**', 'tools/e2e/**/*.ts'];

export default defineConfig(
  { ignores: ['dist', '.nx', '.tidegate'] },
  js.configs.recommended,
  typescript.configs.recommendedTypeChecked,
  {
    plugins: { '@nx': nx },
    languageOptions: { parserOptions: { projectService: true }, globals: { process: false, console: false } },
    rules: {
      eqeqeq: 'error',
      '@nx/enforce-module-boundaries': ['error', boundaries],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      // An interface that returns a promise is often met by a method with nothing to await.
      '@typescript-eslint/require-await': 'off',
    },
  },
  {
    ignores: ['libs/event-log/**', ...TESTS],
    rules: { 'no-restricted-imports': ['error', { name: 'kafkajs', message: 'Only event-log talks to Kafka.' }] },
  },
  {
    files: ['apps/cli/**'],
    ignores: TESTS,
    rules: {
      '@typescript-eslint/no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex:
                '^#(?!foundation|json|pacing|time-zones|credentials|definitions|event-files|stream-sql|sql-files|settings|provisioning|local-stack)',
              allowTypeImports: true,
              message: 'The command line uses the HTTP API, and loads no server code.',
            },
          ],
        },
      ],
    },
  },
  {
    files: ['apps/console/src/**'],
    plugins: { 'react-hooks': reactHooks },
    rules: {
      'react-hooks/rules-of-hooks': 'error',
      'react-hooks/exhaustive-deps': 'error',
      '@typescript-eslint/no-restricted-imports': [
        'error',
        {
          patterns: [
            { regex: '^#', allowTypeImports: true, message: 'The console uses the HTTP API, and takes only types.' },
          ],
        },
      ],
      'no-restricted-syntax': [
        'error',
        {
          selector: 'Identifier[name=/innerHTML/i], JSXIdentifier[name=/innerHTML/i]',
          message: "Users' text stays text.",
        },
      ],
    },
  },
  {
    files: [...TESTS, '**/*.{js,mjs}', '*.ts', 'processors/**', 'examples/**'],
    extends: [typescript.configs.disableTypeChecked],
  },
  {
    files: TESTS,
    rules: { '@nx/enforce-module-boundaries': ['error', { ...boundaries, allow: ['#testing', '#testing/vitest'] }] },
  },
  { files: ['bin/**', 'tools/setup/install.mjs'], rules: { '@nx/enforce-module-boundaries': 'off' } },
);
