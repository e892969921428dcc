export { DecodersApiModule } from './api/decoders-api.module.js';
