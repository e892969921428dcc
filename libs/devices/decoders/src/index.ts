export { DecoderHandler } from './running/decoder-handler.js';
export { DecodingModule } from './running/decoding.module.js';
