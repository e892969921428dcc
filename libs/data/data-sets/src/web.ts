export { DefinitionsController } from './definitions.controller.js';
export { ODataForwardingController } from './odata-forwarding.controller.js';
export { ODataController } from './odata.controller.js';
