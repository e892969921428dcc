export { Connections } from './connections.js';
export { MqttEndpoint } from './endpoint.js';
