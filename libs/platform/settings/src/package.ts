import { createRequire } from 'node:module';
import path from 'node:path';

// The package refers to itself by name, which works from the sources, from `dist` and once installed.
const require = createRequire(import.meta.url);

export const PACKAGE_ROOT = path.dirname(require.resolve('tidegate/package.json'));
export const VERSION = (require('tidegate/package.json') as { version: string }).version;
