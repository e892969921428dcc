import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';
import { compression } from 'vite-plugin-compression2';

export default defineConfig({
  plugins: [react(), compression({ algorithms: ['gzip'], include: /\.(js|css)$/ })],
  build: { outDir: '../../dist/apps/console', emptyOutDir: true, assetsInlineLimit: 0, chunkSizeWarningLimit: 650 },
  // For `npx vite apps/console` beside a running hub.
  server: {
    proxy: { '^/(api|odata|devices|twins|ca\\.pem|\\$iothub)': { target: 'http://127.0.0.1:8080', ws: true } },
  },
});
