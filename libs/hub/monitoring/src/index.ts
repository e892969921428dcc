export type { Consumer, Overview, Sink } from './overviews.js';
