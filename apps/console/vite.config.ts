import path from 'node:path';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';
import { compression } from 'vite-plugin-compression2';

const CORE = path.join(import.meta.dirname, '../../libs/core');

export default defineConfig({
  plugins: [react(), compression({ algorithms: ['gzip'], include: /\.(js|css)$/ })],
  resolve: {
    // These are the parts of the core that run in a browser. From the rest, the console takes only types.
    alias: {
      '#core/api': `${CORE}/api/src/browser.ts`,
      '#core/base': `${CORE}/base/src/index.ts`,
      '#core/credentials': `${CORE}/credentials/src/connection-string.ts`,
    },
  },
  build: {
    outDir: '../../dist/apps/console',
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 650,
    // This leaves out the files of the core that are not used, and zod with them.
    rolldownOptions: { treeshake: { moduleSideEffects: (id) => !id.startsWith(CORE) } },
  },
  // This serves `npx vite apps/console` beside a running hub.
  server: {
    proxy: { '^/(api|odata|devices|twins|ca\\.pem|\\$iothub)': { target: 'http://127.0.0.1:8080', ws: true } },
  },
});
