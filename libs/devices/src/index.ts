export { type ExportedIdentity } from './exported.js';
export { GatewayWatch } from './gateway-watch.js';
export { HUB_EVENTS_CHANNEL, type HubEventKind } from './hub-events.js';
export { DeviceEntity, IdentityInput, type Identity } from './identity.js';
export { clientIdOf, DeviceId, identityNotFound, isClientId, partsOf, pathOf } from './ids.js';
export { MethodDelivery, METHODS_CHANNEL } from './methods/method-delivery.js';
export { MethodCall, Methods } from './methods/methods.js';
export { operationOf, RegistryEntry } from './operation.js';
export { DeviceAuthenticator, type Accepted, type Verdict } from './proofs/authenticator.js';
export { authorityIn, CertificateAuthorities, NewAuthority, type AuthorityView } from './proofs/authorities.js';
export type { Credentials } from './proofs/proof.js';
export { DeviceQuery, DeviceRegistry, type Page } from './registry.js';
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
export { filtersOf, isFilter, isHubTopic, type ProfileFilters, type TopicProfile } from './topic-profile.js';
export { changeTwins, DESIRED_CHANNEL } from './twins/twin-changes.js';
export { readTwins, toTwin, TWIN_COLUMNS, TWIN_MEMBERS, TWIN_TABLES, type Twin } from './twins/twin-view.js';
export { TwinInput, Twins } from './twins/twins.js';
