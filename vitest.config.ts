import path from 'node:path';
import { defineConfig } from 'vitest/config';

const fromRoot = (file: string) => path.join(import.meta.dirname, file);
const specs = (kind: string) => [`{apps,libs,tools}/**/*${kind}.spec.ts`];
const slow = { testTimeout: 240_000, hookTimeout: 240_000, fileParallelism: false };

export default defineConfig({
  resolve: {
    alias: [
      { find: '#testing/vitest', replacement: fromRoot('tools/testing/src/shared-hub.ts') },
      { find: '#testing', replacement: fromRoot('tools/testing/src/index.ts') },
      { find: /^#(\w+\/[a-z-]+)\/web$/, replacement: fromRoot('libs/$1/src/web.ts') },
      { find: /^#(\w+\/[a-z-]+)$/, replacement: fromRoot('libs/$1/src/index.ts') },
    ],
  },
  test: {
    setupFiles: 'tools/testing/src/property.setup.ts',
    projects: [
      // Need nothing running.
      {
        extends: true,
        test: {
          name: 'unit',
          include: specs(''),
          exclude: [...specs('.hub'), ...specs('.stack')],
          testTimeout: 60_000,
        },
      },
      // Share one running hub.
      {
        extends: true,
        test: {
          ...slow,
          name: 'hub',
          include: specs('.hub'),
          globalSetup: 'tools/testing/src/shared-hub.setup.ts',
          sequence: { groupOrder: 1 },
        },
      },
      // Start, break and stop hubs of their own.
      { extends: true, test: { ...slow, name: 'stack', include: specs('.stack'), sequence: { groupOrder: 2 } } },
    ],
  },
});
