import { isNoReading } from '#core/scanner';

const NO_VALUE = /^\s*(|[-–—]{1,3}|null|nil|none|undefined|\\N|nan|nat|n\/?a|n\.\s?a\.|k\.\s?a\.|#n\/[ad]|#nv)\s*$/i;
/** This matches `#DIV/0!` and `#NAME?` in any language, a column that is too narrow, and LibreOffice's `Err:502`. */
const SPREADSHEET_ERROR = /^(#\S+[!?]|#[A-Z_/]{7,}|#{2,}|Err:\d+)$/;
const FAILURE = /^(\?+|\*+|[-+]?∞|err(or)?|fault|invalid|missing|unknown|unavailable|offline|timeout)$/i;

/** Tells whether people and programs write this to say that there is no value. */
export const meansNoValue = (text: string): boolean => NO_VALUE.test(text);

/** Tells whether it stands where a value could not be had. It says nothing about the type of those beside it. */
export const isErrorMark = (text: string): boolean =>
  SPREADSHEET_ERROR.test(text) || FAILURE.test(text) || isNoReading(text);
