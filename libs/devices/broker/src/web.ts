export { BrokerApiModule } from './api/broker-api.module.js';
