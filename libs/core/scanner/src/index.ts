export { Bytes } from './bytes.js';
export { Cells, isNumberKind, Kind } from './cells.js';
export { JsonFault, JsonSyntax } from './json-syntax.js';
export { isNoReading } from './no-reading.js';
export { jsonText, parseEvent, parseExactEvent, parseExactJson, parseJson, splitJson, strictJson } from './parse.js';
export { isPlainText } from './plain-text.js';
export { Scanner } from './scanner.js';
export { textAt } from './short-texts.js';
export { areSame, copyBytes, hashOf, lastWordOf } from './words.js';
