export {
  CommandGrounds,
  CommandSettings,
  MAX_COMMAND_TTL_SECONDS,
  TextProperties,
  Topic,
  type CommandRequest,
} from './command-request.js';
export { changeTwin, membersOf, newTwin, type Section, type TwinChange, type TwinState } from './twin.js';
export { checkPatch, Members } from './twin-limits.js';
