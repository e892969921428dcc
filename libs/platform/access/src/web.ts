export { AccessApiModule } from './http/access-api.module.js';
export { AccessGuard } from './http/access-guard.js';
export { GuardModule } from './http/guard.module.js';
