export { isoParts, wallMsOf, type IsoParts } from './iso-8601.js';
export { Zone } from './zone.js';
