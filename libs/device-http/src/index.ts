export { HttpDevices } from './http-devices.js';
export { commandHeaders } from './http-messages.js';
export { ClientParam, DeviceRoute } from './identity-routes.js';
