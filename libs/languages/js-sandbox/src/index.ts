export { Interpreter, Thrown, type Handle, type Realm } from './interpreter.js';
export { loadQuickJs, type Host, type Instantiate } from './quickjs-build.js';
export { seededRandom } from './random.js';
