export type { PostAnswer } from './options.js';
