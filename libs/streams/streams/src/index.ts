export { Channel, sentBytesOf, type Message, type Target } from './ingress/channel.js';
export { Ingress, type IngressRequest } from './ingress/ingress.js';
export { IngressModule } from './ingress/ingress.module.js';
export { isShorter, lossOf, olderThan } from './loss.js';
export { StreamEntity } from './stream.js';
export { Streams } from './streams.js';
export { StreamsModule } from './streams.module.js';
