import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import typescript from 'typescript-eslint';
import { noCircularImports } from './tools/lint/no-circular-imports.js';

const SERVER_PACKAGES = ['@nestjs/*', 'typeorm', 'pg', 'fastify', 'kafkajs'];
/** From the bottom up. A domain may import from itself and from the levels below, but not from the one beside it. */
const LEVELS = [['core'], ['languages'], ['platform'], ['streams'], ['devices', 'data'], ['processing'], ['hub']];
const tagsOf = (domains) => domains.map((domain) => `domain:${domain}`);
const rule = (sourceTag, onlyDependOnLibsWithTags, bannedExternalImports = []) => ({
  sourceTag,
  onlyDependOnLibsWithTags,
  bannedExternalImports,
});
const PURE = tagsOf(['core', 'languages']);
const FOR_CLIENTS = [...PURE, 'for-clients', 'domain:clients'];

// Apps never import each other, and no library imports in a circle: the rule checks both by itself.
const boundaries = {
  // A library's tests use the harness, which uses the library's types.
  ignoredCircularDependencies: [['*', 'testing']],
  depConstraints: [
    ...LEVELS.flatMap((domains, level) =>
      domains.map((domain) => rule(`domain:${domain}`, tagsOf([domain, ...LEVELS.slice(0, level).flat()]))),
    ),
    ...[...PURE, 'pure'].map((tag) => rule(tag, PURE, SERVER_PACKAGES)),
    rule('for-clients', [...PURE, 'for-clients']),
    rule('domain:clients', FOR_CLIENTS),
    rule('cli', FOR_CLIENTS, SERVER_PACKAGES),
    rule('console', tagsOf(['core'])),
    rule('service', ['domain:*']),
    rule('tool', ['*']),
  ],
};
const TESTS = ['**/*.spec.ts', 'libs/*/*/src/testing/**', 'tools/e2e/**/*.ts'];
/** These loop over bytes and typed arrays for every event, where a checked index would cost time. */
const HOT_LOOPS = [
  'libs/core/events/src/{bytes,event-list,headers}.ts',
  'libs/core/scanner/src/*.ts',
  'libs/languages/stream-sql/src/{aggregates,operators,rows,state,windows}/*.ts',
  'libs/languages/stream-sql/src/{files/input-file,plan/operators,run/timelines,time/sender-clocks,values/json-reader}.ts',
  'libs/languages/stream-sql/src/**/statistics.ts',
  'libs/streams/conditions/src/{json-paths,message}.ts',
  'libs/processing/routes/src/shared-read.ts',
  'libs/processing/jobs/src/messages.ts',
  'libs/processing/processors/src/{built-in/average/{field-reader,window},sandbox/packed-records}.ts',
];
const ONE_DECLARATION = {
  selector: 'VariableDeclarator[id.type="ArrayPattern"] > ArrayExpression.init:not(:has(> SpreadElement))',
  message: 'Declare one name a line.',
};

export default defineConfig(
  { ignores: ['dist', '.nx', '.tidegate'] },
  js.configs.recommended,
  typescript.configs.recommendedTypeChecked,
  {
    plugins: { '@nx': nx, local: { rules: { 'no-circular-imports': noCircularImports } } },
    languageOptions: { parserOptions: { projectService: true }, globals: { process: false, console: false } },
    rules: {
      eqeqeq: 'error',
      'local/no-circular-imports': 'error',
      '@nx/enforce-module-boundaries': ['error', boundaries],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      // An interface that returns a promise is often met by a method with nothing to await.
      '@typescript-eslint/require-await': 'off',
    },
  },
  {
    ignores: ['libs/platform/kafka/**', ...TESTS],
    rules: { 'no-restricted-imports': ['error', { name: 'kafkajs', message: 'Only platform/kafka talks to Kafka.' }] },
  },
  {
    ignores: [...TESTS, 'tools/testing/**'],
    rules: {
      'one-var': ['error', 'never'],
      'no-restricted-syntax': ['error', ONE_DECLARATION],
      '@typescript-eslint/no-non-null-assertion': 'error',
    },
  },
  {
    files: HOT_LOOPS,
    ignores: TESTS,
    rules: {
      '@typescript-eslint/no-non-null-assertion': 'off',
      'no-restricted-syntax': [
        'error',
        ONE_DECLARATION,
        { selector: 'TSNonNullExpression:not([expression.computed=true])', message: 'Only an index may go unchecked.' },
      ],
    },
  },
  {
    files: ['apps/console/src/**'],
    ignores: TESTS,
    plugins: { 'react-hooks': reactHooks },
    rules: {
      'react-hooks/rules-of-hooks': 'error',
      'react-hooks/exhaustive-deps': 'error',
      'no-restricted-syntax': [
        'error',
        ONE_DECLARATION,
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
