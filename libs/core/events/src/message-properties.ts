import type { Header } from './headers.js';
import type { MessageProperties } from './record-format.js';

/** Of names that differ only in letter case, the last counts. */
export const distinctProperties = (properties: readonly Header[]): Header[] => [
  ...new Map(properties.map((property) => [property[0].toLowerCase(), property])).values(),
];

/** Gives what counts towards the size of a message, beside its body. */
export const propertyBytes = ({ system, application }: MessageProperties): number =>
  Buffer.byteLength([...Object.values(system), ...application.flat()].join(''));
