export type { ExportedIdentity } from './exported.js';
export { ORIGIN as HUB_EVENTS_ORIGIN } from './hub-events/hub-event-record.js';
export type { Identity } from './identity.js';
export { clientIdOf, identityNotFound, isClientId, partsOf, pathOf } from './ids.js';
export { MethodDelivery, METHODS_CHANNEL } from './methods/method-delivery.js';
export { operationOf } from './operation.js';
export { DeviceAuthenticator, type Accepted, type Verdict } from './proofs/authenticator.js';
export { authorityIn, type AuthorityView } from './proofs/authorities.js';
export type { Credentials } from './proofs/proof.js';
export { DeviceRegistry } from './registry.js';
export { RegistryModule } from './registry.module.js';
export {
  DEVICES_CHANNEL,
  DeviceSessions,
  type ConnectionView,
  type Disconnect,
  type DisconnectCode,
  type OpenedSession,
  type Session,
  type Subscriptions,
} from './sessions.js';
export { filtersOf, type ProfileFilters } from './topic-profile.js';
export { changeTwins, DESIRED_CHANNEL } from './twins/twin-changes.js';
export { readTwins, type Twin } from './twins/twin-view.js';
export { Twins } from './twins/twins.js';
