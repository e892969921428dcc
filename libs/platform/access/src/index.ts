export { AccessModule } from './access.module.js';
export type { AuditRecord } from './audit.js';
export { Policies, POLICIES_CHANNEL } from './policies.js';
export { PolicyEntity } from './policy.js';
export { StoredKeys } from './stored-keys.js';
