// QuickJS has no `Intl`, and its `toLocaleString` ignores all arguments. So Node writes dates and numbers for it.
import { getOrAdd } from '#core/base';

/** The machine's own language and zone must not show, since a replay elsewhere has to give the same text. */
const DEFAULT_LOCALE = 'en-US';
const DEFAULT_ZONE = 'UTC';
const REQUEST_LENGTH_MAX = 2000;
const FORMATS_KEPT = 100;

/** Given the host's function, it defines what scripts see. A call with no arguments stays QuickJS's own. */
export const LOCALES = `(host) => {
  const { parse, stringify } = JSON, { defineProperty } = Object, { getTime } = Date.prototype, { valueOf } = Number.prototype;
  const define = (owner, name, value) => defineProperty(owner, name, { value, writable: true, configurable: true });

  function ask(kind, locales, options, method, number) {
    const request = stringify([stringify([kind, locales, options]), method, '' + number]);
    if (request.length > ${REQUEST_LENGTH_MAX}) throw new RangeError('The locales and options are too long');
    const { result, name, message } = parse(host(request));
    if (message === undefined) return result;
    throw name === 'TypeError' ? new TypeError(message) : new RangeError(message);
  }

  function replace(owner, name, kind, numberOf) {
    const own = owner[name];
    define(owner, name, function (locales, options) {
      const number = numberOf.call(this);
      if (locales === undefined && options === undefined) return own.call(this);
      return kind !== 'number' && number !== number ? 'Invalid Date' : ask(kind, locales, options, 'format', number);
    });
  }
  replace(Date.prototype, 'toLocaleString', 'dateAndTime', getTime);
  replace(Date.prototype, 'toLocaleDateString', 'date', getTime);
  replace(Date.prototype, 'toLocaleTimeString', 'time', getTime);
  replace(Number.prototype, 'toLocaleString', 'number', valueOf);
  define(Array.prototype, 'toLocaleString', function (locales, options) {
    return Array.from(this, (item) => item?.toLocaleString(locales, options)).join();
  });

  const formatOf = (kind, otherwise) => function (locales, options) {
    const method = (name) => (value = otherwise()) => ask(kind, locales, options, name, Number(value));
    return { format: method('format'), formatToParts: method('formatToParts'), resolvedOptions: method('resolvedOptions') };
  };
  define(globalThis, 'Intl', { DateTimeFormat: formatOf('asGiven', Date.now), NumberFormat: formatOf('number', () => NaN) });
}`;

type Kind = 'number' | 'asGiven' | 'date' | 'time' | 'dateAndTime';
type Options = Record<string, unknown>;
type Request = [format: string, method: 'format' | 'formatToParts' | 'resolvedOptions', number: string];

const DATE_PARTS = ['weekday', 'year', 'month', 'day', 'dateStyle'];
const TIME_PARTS = ['dayPeriod', 'hour', 'minute', 'second', 'fractionalSecondDigits', 'timeStyle'];
const DATE = { year: 'numeric', month: 'numeric', day: 'numeric' };
const TIME = { hour: 'numeric', minute: 'numeric', second: 'numeric' };
/** A method of `Date` shows its own parts, unless the options ask for one of these. */
const DEFAULTS = {
  asGiven: { parts: {}, unless: [] },
  date: { parts: DATE, unless: DATE_PARTS },
  time: { parts: TIME, unless: TIME_PARTS },
  dateAndTime: { parts: { ...DATE, ...TIME }, unless: [...DATE_PARTS, ...TIME_PARTS] },
};

/** Making one takes many times as long as using it, and memory that the garbage collector does not see. */
const formats = new Map<string, Intl.DateTimeFormat | Intl.NumberFormat>();

/** This is the host's function. Both texts are JSON. */
export function formatInLocale(request: string): string {
  try {
    const [key, method, number] = JSON.parse(request) as Request;
    if (formats.size > FORMATS_KEPT) formats.clear();
    const format = getOrAdd(formats, key, () => formatOf(...(JSON.parse(key) as Parameters<typeof formatOf>)));
    return JSON.stringify({ result: format[method](Number(number)) });
  } catch (error) {
    const { name, message } = error as Error;
    return JSON.stringify({ name, message });
  }
}

function formatOf(kind: Kind, given: string | string[] | null, options: Options | null) {
  const locales = [given ?? [], DEFAULT_LOCALE].flat();
  if (kind === 'number') return new Intl.NumberFormat(locales, options ?? {});
  const { parts, unless } = DEFAULTS[kind];
  const hasOwnParts = unless.some((part) => options?.[part] !== undefined);
  return new Intl.DateTimeFormat(locales, { timeZone: DEFAULT_ZONE, ...options, ...(hasOwnParts ? {} : parts) });
}
