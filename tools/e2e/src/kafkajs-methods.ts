import { createRequire } from 'node:module';
import 'kafkajs';

const require = createRequire(import.meta.url);

/** Every method of every class that kafkajs has loaded. */
export const kafkajsMethods = () =>
  Object.values(require.cache)
    .filter(({ id, exports }) => id.includes('/kafkajs/') && exports.prototype)
    .flatMap(({ exports }) => Object.values(Object.getOwnPropertyDescriptors(exports.prototype)))
    .map(({ value }) => value);

export const original = kafkajsMethods();
