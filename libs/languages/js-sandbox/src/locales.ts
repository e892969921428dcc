// QuickJS has no `Intl`, and its `toLocaleString` ignores all arguments. So Node writes dates and numbers for it.
import { Rate } from '#core/base';

/** The machine's own language and zone must not show, since a replay elsewhere has to give the same text. */
const DEFAULT_LOCALE = 'en-US';
const DEFAULT_ZONE = 'UTC';
const REQUEST_LENGTH_MAX = 2000;
const FORMATS_KEPT = 1000;
const NEW_FORMATS_A_SECOND = 10;

/** Other members make no difference to a format, so they must not make a new one. */
const DATE_OPTIONS =
  `localeMatcher calendar numberingSystem hour12 hourCycle timeZone weekday era year month day dayPeriod
  hour minute second fractionalSecondDigits timeZoneName formatMatcher dateStyle timeStyle`.split(/\s+/);
const NUMBER_OPTIONS =
  `localeMatcher numberingSystem style currency currencyDisplay currencySign unit unitDisplay notation
  minimumIntegerDigits minimumFractionDigits maximumFractionDigits minimumSignificantDigits maximumSignificantDigits
  roundingIncrement roundingMode roundingPriority trailingZeroDisplay compactDisplay useGrouping signDisplay`.split(
    /\s+/,
  );

/** Given the host's function, it defines what scripts see. A call with no arguments stays QuickJS's own. */
export const LOCALES = `(host) => {
  const { parse, stringify } = JSON, { defineProperty } = Object, { getTime } = Date.prototype, { valueOf } = Number.prototype;
  const define = (owner, name, value) => defineProperty(owner, name, { value, writable: true, configurable: true });

  const dateOptions = ${JSON.stringify(DATE_OPTIONS)}, numberOptions = ${JSON.stringify(NUMBER_OPTIONS)};
  const keyOf = (kind, locales, options) => stringify([kind, locales, options], kind === 'number' ? numberOptions : dateOptions);

  function ask(key, method, number) {
    const request = stringify([key, method, '' + number]);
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
      return kind !== 'number' && number !== number ? 'Invalid Date' : ask(keyOf(kind, locales, options), 'format', number);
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
    const key = keyOf(kind, locales, options);
    ask(key, null);
    const method = (name) => (value = otherwise()) => ask(key, name, Number(value));
    return { format: method('format'), formatToParts: method('formatToParts'), resolvedOptions: method('resolvedOptions') };
  };
  define(globalThis, 'Intl', { DateTimeFormat: formatOf('asGiven', Date.now), NumberFormat: formatOf('number', () => NaN) });
}`;

type Kind = 'number' | 'asGiven' | 'date' | 'time' | 'dateAndTime';
type Options = Record<string, unknown>;
/** With no method, the format is only checked. */
type Request = [format: string, method: 'format' | 'formatToParts' | 'resolvedOptions' | null, number: string];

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

/** Gives the host's function for one interpreter. Both its texts are JSON. */
export function newFormatter(): (request: string) => string {
  const making = new Rate(NEW_FORMATS_A_SECOND, (1000 * FORMATS_KEPT) / NEW_FORMATS_A_SECOND);
  return (request) => {
    try {
      const [key, method, number] = JSON.parse(request) as Request;
      const format = formats.get(key) ?? addFormat(key, making);
      return JSON.stringify({ result: method && format[method](Number(number)) });
    } catch (error) {
      const { name, message } = error as Error;
      return JSON.stringify({ name, message });
    }
  };
}

/** Options that are refused cost nothing of the rate. The oldest format makes room. */
function addFormat(key: string, making: Rate) {
  const nowMs = performance.now();
  if (making.spend(0, nowMs) > 0)
    throw new RangeError(
      `Too many different languages and options for dates and numbers. The limit is ${FORMATS_KEPT} sets, and then ${NEW_FORMATS_A_SECOND} new ones a second`,
    );
  const format = formatOf(...(JSON.parse(key) as Parameters<typeof formatOf>));
  making.spend(1, nowMs);
  formats.set(key, format);
  for (const oldest of formats.keys()) {
    if (formats.size <= FORMATS_KEPT) break;
    formats.delete(oldest);
  }
  return format;
}

function formatOf(kind: Kind, given: string | string[] | null, options: Options | null) {
  const locales = [given ?? [], DEFAULT_LOCALE].flat();
  if (kind === 'number') return new Intl.NumberFormat(locales, options ?? {});
  const { parts, unless } = DEFAULTS[kind];
  const hasOwnParts = unless.some((part) => options?.[part] !== undefined);
  return new Intl.DateTimeFormat(locales, { timeZone: DEFAULT_ZONE, ...options, ...(hasOwnParts ? {} : parts) });
}
