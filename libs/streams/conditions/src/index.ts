export { Message, senderOf, type Getter } from './message.js';
export { systemGetter } from './system-names.js';
