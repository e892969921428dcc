export { Audit, AuditQuery, type AuditRecord } from './audit.js';
export { SIGN_IN_SECONDS, SignIns } from './sign-ins.js';
export { basicCredentials, POLICIES_CHANNEL, Policies } from './policies.js';
export { KeyChoice, NewPolicy, Permission, PolicyChange, PolicyEntity } from './policy.js';
export { StoredKeys } from './stored-keys.js';
