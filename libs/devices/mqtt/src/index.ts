export { Connections } from './connections.js';
export { MqttEndpoint } from './endpoint.js';
export { MqttListeners } from './listeners.js';
