export { Permission } from './permission.js';
