export type { Entry, GoodLine, RegistryLine } from './registry-line.js';
export { registryLines } from './registry-lines.js';
