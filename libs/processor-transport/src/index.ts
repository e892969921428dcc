export { OnTask, ProcessorHostTransport } from './transport.js';
