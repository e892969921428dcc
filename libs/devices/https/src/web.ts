export { DeviceHttpsApiModule } from './https-api.module.js';
export { DeviceHttpsModule } from './https.module.js';
