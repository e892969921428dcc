// What comes along when YAML is copied from a web page or a chat. The parser would blame something else, or nothing.
import { Scalar, visit, type Document } from 'yaml';
import type { PlacedFault } from './faults.js';

export type LineFault = Omit<PlacedFault, 'file'>;

const ODD_SPACE = String.raw`[\u00a0\u2000-\u200b\u202f\u205f\u3000]`;
/** Between two words of a value it is text. At an edge, or beside a sign of YAML, it was meant as a space. */
const MEANT_AS_SPACE = new RegExp(String.raw`(?<=^-?|^ *|:)${ODD_SPACE}|${ODD_SPACE}(?= *$|#)`, 'gm');

export function pastingFaults(text: string, document: Document, lineAt: (offset: number) => number): LineFault[] {
  if (document.errors.length > 0 && /^```/m.test(text))
    return [
      {
        line: lineAt(text.search(/^```/m)),
        message: 'This line is the fence of a Markdown code block. Remove it, and the one at the end.',
      },
    ];

  const offsets: number[] = [];
  visit(document, {
    Scalar(_, { type, range }) {
      if (type !== Scalar.PLAIN || !range) return;
      for (const { index } of text.slice(range[0], range[1]).matchAll(MEANT_AS_SPACE)) offsets.push(range[0] + index);
    },
  });
  // After a closing quote or bracket it belongs to no value, and the parser stops there.
  for (const { pos } of document.errors) if (new RegExp(ODD_SPACE).test(text.charAt(pos[0]))) offsets.push(pos[0]);
  return [...new Map(offsets.map((offset) => [lineAt(offset), text.charCodeAt(offset)]))].map(([line, code]) => ({
    line,
    message: `It has ${code === 0xa0 ? 'a no-break space' : 'a special space'} (U+${code.toString(16).toUpperCase().padStart(4, '0')}), which YAML takes for a letter. Type a plain space in its place.`,
  }));
}
