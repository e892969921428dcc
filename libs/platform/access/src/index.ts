export { Audit, type AuditRecord } from './audit.js';
export { AccessGuard, Public, Requires } from './http/access-guard.js';
export { Auditor, Unaudited } from './http/auditor.js';
export { isFromScript } from './http/session-cookie.js';
export { KafkaReaders } from './kafka-readers.js';
export { Policies, POLICIES_CHANNEL } from './policies.js';
export { NewPolicy, Permission, PolicyEntity } from './policy.js';
export { SignIns } from './sign-ins.js';
export { StoredKeys } from './stored-keys.js';
