// These read what people type.

const NUMBER = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i;
/** The comma marks thousands in one country, and decimals in the next. */
const AMBIGUOUS = /^[-+]?[1-9]\d{0,2},\d{3}$/;

const withPoint = (text: string) => Number(text.replace(',', '.'));

/** Says why the text is no number. An empty one has no fault. */
export function numberFault(typed: string): string | undefined {
  const text = typed.trim();
  if (AMBIGUOUS.test(text)) return `Write ${text.replace(',', '')} or ${withPoint(text)}`;
  if (text === '' || (NUMBER.test(text) && Number.isFinite(withPoint(text)))) return undefined;
  return 'Write a number, such as 1200 or 21.5';
}

/** It is NaN for a text with a fault. */
export const numberOf = (text: string): number | undefined =>
  text.trim() === '' ? undefined : numberFault(text) ? NaN : withPoint(text);

/** Commas or spaces separate devices' ids. One that holds a comma stands in double quotes, which no id holds. */
export const idsOf = (text: string): string[] | undefined =>
  text.match(/"[^"]+"|[^\s,]+/g)?.map((id) => id.replace(/^"(.+)"$/, '$1'));

export const idsText = (ids: string | readonly string[] = []): string =>
  [ids]
    .flat()
    .map((id) => (id.includes(',') ? `"${id}"` : id))
    .join(', ');
