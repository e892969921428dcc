export { Appender } from './appender.js';
export type { PostAnswer } from './options.js';
export { postedFile } from './posted-file.js';
