export { DeviceAuthenticator, type Credentials, type Verdict } from './authenticator.js';
export { BulkOperations, DeviceEntity, DeviceId, IdentityInput, type Identity } from './device.js';
export { deviceNotFound, DeviceRegistry } from './registry.js';
export {
  DEVICES_CHANNEL,
  DeviceSessions,
  type ConnectionView,
  type Disconnect,
  type DisconnectCode,
  type Session,
  type Subscriptions,
} from './sessions.js';
