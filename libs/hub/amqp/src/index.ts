export { AmqpModule } from './amqp.module.js';
