export { exactJson, ExactNumber, isJsonObject, parseExact, parseExactJson, type JsonObject } from './exact-json.js';
export { jsonText, parseJson, splitJson } from './json.js';
