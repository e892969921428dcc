export { POLICIES_CHANNEL, Policies } from './policies.js';
export { KeyChoice, NewPolicy, Permission, PolicyEntity } from './policy.js';
