export { Zone } from './zone.js';
