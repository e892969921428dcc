export { checkPatch, Members } from './limits.js';
export { changeTwin, membersOf, newTwin, type Section, type TwinChange, type TwinState } from './twin.js';
