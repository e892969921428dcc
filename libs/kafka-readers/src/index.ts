export { KafkaReaders } from './kafka-readers.js';
