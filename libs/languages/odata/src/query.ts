import { didYouMean, plainText, TidegateError } from '#core/base';
import type { QueryLimits } from '#languages/syntax';
import { readTransformations, type Transformation } from './apply.js';
import { readExpression, type Expression } from './expression.js';
import { invalidQuery } from './model.js';
import { decodePlace, encodePlace, type Place } from './place.js';
import { Tokens } from './tokens.js';
import { readTimeZone } from './zone-sql.js';

export const MEDIA_TYPES = { json: 'application/json', csv: 'text/csv', parquet: 'application/vnd.apache.parquet' };
export type Format = keyof typeof MEDIA_TYPES;

/** Reads a format's short name or its media type, which may have parameters. */
export function formatNamed(text: string): Format | undefined {
  const name = text.replace(/;.*/s, '').trim().toLowerCase();
  return (Object.keys(MEDIA_TYPES) as Format[]).find((format) => name === format || name === MEDIA_TYPES[format]);
}

export interface Query {
  readonly apply: readonly Transformation[];
  readonly filter?: Expression;
  readonly orderBy: readonly { readonly value: Expression; readonly isDescending: boolean }[];
  readonly select?: readonly string[];
  readonly top?: number;
  readonly count: boolean;
  readonly format?: Format;
  /** This is the IANA name of the zone for parts of times, days and the times in the answer. It is absent for UTC. */
  readonly timeZone?: string;
  /** This is where to begin, by `$skip` and `$skiptoken`. */
  readonly from: Place;
  /** These are the options that every page repeats, as they were written. */
  readonly repeated: readonly (readonly [string, string])[];
}

const PAGING = ['$top', '$skip', '$skiptoken'];
const OPTIONS = ['$select', '$filter', '$orderby', '$apply', '$count', '$format', 'timeZone', ...PAGING];

export function parseQuery(queryString: string, { maxQueryBytes, maxQueryDepth }: QueryLimits): Query {
  const tooLarge = new TidegateError('query.too_large', `The query is over the limit of ${maxQueryBytes} bytes.`);
  // The limit is on the decoded query, less its paging. Far past it, nothing is decoded.
  if (queryString.length > 4 * maxQueryBytes + 2048) throw tooLarge;
  const options = optionsOf(queryString);
  const repeated = [...options].filter(([name]) => !PAGING.includes(name));
  if (Buffer.byteLength(repeated.flat().join('=')) > maxQueryBytes) throw tooLarge;
  const parse = <Result>(name: string, read: (tokens: Tokens) => Result) => {
    const value = options.get(name);
    return value === undefined ? undefined : new Tokens(name, value, maxQueryDepth).all(read);
  };
  const matching = (name: string, pattern: RegExp, wanted: string) => {
    const text = options.get(name)?.trim().toLowerCase();
    if (text === undefined || pattern.test(text)) return text;
    throw invalidQuery(`${name} is ${wanted}, not "${plainText(text, 40)}".`);
  };
  const whole = (name: string) => {
    const text = matching(name, /^\d+$/, 'a whole number from 0');
    return text === undefined ? undefined : Math.min(Number(text), 2 ** 50);
  };

  const select = parse('$select', (tokens) => tokens.separated(',', () => (tokens.skip('*') ? '*' : tokens.name())));
  const format = options.get('$format');
  if (format !== undefined && !formatNamed(format))
    throw invalidQuery(`$format is json, csv or parquet, not "${plainText(format, 40)}".`);
  const token = options.get('$skiptoken');
  const place = token === undefined ? { position: 0 } : decodePlace(token);
  const skip = whole('$skip');
  return {
    apply: parse('$apply', readTransformations) ?? [],
    filter: parse('$filter', (tokens) => readExpression(tokens)),
    orderBy: parse('$orderby', (tokens) => tokens.separated(',', () => readOrder(tokens))) ?? [],
    select: !select || select.includes('*') ? undefined : [...new Set(select)],
    top: whole('$top'),
    count: matching('$count', /^(true|false)$/, 'true or false') === 'true',
    format: format === undefined ? undefined : formatNamed(format),
    timeZone: readTimeZone(options.get('timeZone')?.trim()),
    from: skip ? { position: place.position + skip } : place,
    repeated,
  };
}

/** Gives the query string of the page that begins at `from`. */
export function nextQueryString({ repeated }: Query, from: Place, top: number | undefined): string {
  const options = [
    ...repeated,
    ...(top === undefined ? [] : [['$top', String(top)]]),
    ['$skiptoken', encodePlace(from)],
  ];
  return options.map(([name, value]) => `${name}=${encodeURIComponent(value)}`).join('&');
}

function readOrder(tokens: Tokens): Query['orderBy'][number] {
  return { value: readExpression(tokens), isDescending: !tokens.skip('asc') && tokens.skip('desc') };
}

const bareName = (name: string) => name.trim().toLowerCase().replace(/^\$/, '');

/** As in OData 4.01, a name may lack its "$" and have any letter case. Other names belong to the client. */
function optionsOf(queryString: string): Map<string, string> {
  const options = new Map<string, string>();
  for (const [written, value] of new URLSearchParams(queryString)) {
    const name = OPTIONS.find((option) => bareName(option) === bareName(written)) ?? `$${bareName(written)}`;
    if (options.has(name)) throw invalidQuery(`${name} is given twice.`);
    if (OPTIONS.includes(name)) options.set(name, value);
    else if (written.startsWith('$')) {
      throw invalidQuery(
        `${plainText(written, 40)} is not supported.`,
        didYouMean(name, OPTIONS) ?? `The options are ${OPTIONS.join(', ')}.`,
      );
    }
  }
  return options;
}
