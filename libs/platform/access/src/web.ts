export { AuditController } from './http/audit.controller.js';
export { PoliciesController } from './http/policies.controller.js';
export { SessionController } from './http/session.controller.js';
export { TokenController } from './http/token.controller.js';
