export { MqttListeners } from './listeners.js';
export { MqttModule } from './mqtt.module.js';
