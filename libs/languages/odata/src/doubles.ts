// .NET reads an Edm.Decimal into 96 bits with at most 28 places. It throws on a larger number, and rounds a smaller one
// away, so a column that holds such a number is declared as Edm.Double.

/** This matches a number from 1e28 up, or so small that 28 places keep fewer digits than a double does. */
const WIDE = String.raw`-?(?:\d{29}|0\.0{12}\d{17})`;
const WIDE_NUMBER = new RegExp(`^${WIDE}`);
const WIDE_IN_JSON = new RegExp(`[[,:]${WIDE}`);
const SHORTEST_WIDE = 29;

/** The text is a plain decimal. */
export const needsDouble = (text: string): boolean => text.length >= SHORTEST_WIDE && WIDE_NUMBER.test(text);

/** The text is a collection, as JSON with plain decimals and no spaces. */
export const holdsDouble = (json: string): boolean => WIDE_IN_JSON.test(json);

/**
 * JSON for such a number that .NET takes as a double. Without an exponent it would first read a small one as a
 * decimal, and one beyond a double's range would end the load.
 */
export function doubleJson(text: string, isQuoted: boolean): string {
  if (!Number.isFinite(Number(text))) return text.startsWith('-') ? '"-INF"' : '"INF"';
  if (isQuoted) return `"${text}"`;
  const [, sign, zeros, first, rest] = /^(-?)0\.(0*)([1-9])(\d*)$/.exec(text) ?? [];
  return zeros === undefined ? text : `${sign}${first}${rest && `.${rest}`}e-${zeros.length + 1}`;
}
