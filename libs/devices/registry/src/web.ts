export { HubEventRelay } from './hub-events/relay.js';
export { ClientParam, DeviceParam, DeviceRoute } from './identity-routes.js';
export { RegistryApiModule } from './registry-api.module.js';
