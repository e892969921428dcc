export {
  CommandSettings,
  MAX_COMMAND_TTL_SECONDS,
  TextProperties,
  Topic,
  type CommandRequest,
} from './command-request.js';
