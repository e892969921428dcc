import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import typescript from 'typescript-eslint';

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
    ignores: ['libs/platform/kafka/**', ...TESTS],
    rules: { 'no-restricted-imports': ['error', { name: 'kafkajs', message: 'Only platform/kafka talks to Kafka.' }] },
  },
  {
    files: ['apps/console/src/**'],
    plugins: { 'react-hooks': reactHooks },
    rules: {
      'react-hooks/rules-of-hooks': 'error',
      'react-hooks/exhaustive-deps': 'error',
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
