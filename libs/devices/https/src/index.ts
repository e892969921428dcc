export { HttpDevices } from './http-devices.js';
