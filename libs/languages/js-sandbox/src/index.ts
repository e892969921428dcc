export { finishesWithin } from './deadline.js';
export { Interpreter, Thrown, type Handle, type Realm } from './interpreter.js';
export { loadQuickJs, type StartQuickJs } from './quickjs.js';
export { seededRandom } from './random.js';
