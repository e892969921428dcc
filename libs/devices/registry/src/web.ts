export { IdentitiesController } from './identities.controller.js';
export { AuthoritiesController } from './proofs/authorities.controller.js';
export { TwinQueriesController } from './queries/twin-queries.controller.js';
export { TwinsController } from './twins/twins.controller.js';
