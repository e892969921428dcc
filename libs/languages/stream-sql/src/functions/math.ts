import { expected, toDouble, toNumeric } from '../values/convert.js';
import { doubleOf, float, integer, isInteger, type Numeric } from '../values/value.js';
import { scalar, toWhole } from './arguments.js';

/** Every bigint rounds to 0 at this many places left of the point. */
const BIGINT_DIGITS = 20;

function keepingType(name: string, ofFloat: (x: number) => number, ofBigint: (x: bigint) => bigint) {
  return scalar(name, 1, ([value]) => {
    const x = toNumeric(value);
    if (typeof x === 'bigint') return integer(ofBigint(x));
    return isInteger(x) ? ofFloat(x) + 0 : float(ofFloat(doubleOf(x)));
  });
}

function power(x: Numeric, y: Numeric): Numeric {
  const exponent = doubleOf(y);
  if (!isInteger(x)) return float(doubleOf(x) ** exponent);
  if (!Number.isInteger(exponent) || exponent < 0)
    return integer(BigInt(Math.trunc(doubleOf(float(Number(x) ** exponent)))));
  // From 64 on, only 0, 1 and -1 do not overflow, and for them only the parity matters.
  return integer(BigInt(x) ** (exponent < 64 ? BigInt(exponent) : 64n + (BigInt(isInteger(y) ? y : exponent) % 2n)));
}

function roundBigint(x: bigint, places: number): Numeric {
  const unit = 10n ** BigInt(Math.min(-places, BIGINT_DIGITS));
  return integer(((x + (x < 0 ? -unit : unit) / 2n) / unit) * unit);
}

/** Rounds the digits as they are written, since the float nearest to 1.005 lies just below the half. */
function roundFloat(x: number, places: number): number {
  const [mantissa, exponent] = Math.abs(x).toExponential().split('e') as [string, string];
  const digits = mantissa.replace('.', '');
  const kept = Number(exponent) + 1 + places;
  if (kept >= digits.length) return x;
  if (kept < 0) return 0;
  return Math.sign(x) * Number(`${BigInt(digits.slice(0, kept)) + (digits.charAt(kept) >= '5' ? 1n : 0n)}e${-places}`);
}

function round(x: Numeric, places: number): Numeric {
  if (!isInteger(x)) return float(roundFloat(doubleOf(x), places));
  return places >= 0 ? x : roundBigint(BigInt(x), places);
}

export const MATH_FUNCTIONS = [
  keepingType('ABS', Math.abs, (x) => (x < 0 ? -x : x)),
  keepingType('CEILING', Math.ceil, (x) => x),
  keepingType('FLOOR', Math.floor, (x) => x),
  keepingType('SIGN', Math.sign, (x) => (x < 0 ? -1n : 1n)),
  scalar('POWER', 2, ([x, y]) => power(toNumeric(x), toNumeric(y))),
  scalar('ROUND', 2, ([x, places]) => round(toNumeric(x), toWhole(places))),
  scalar('EXP', 1, ([x]) => float(Math.exp(toDouble(x)))),
  scalar('SQUARE', 1, ([x]) => float(toDouble(x) ** 2)),
  scalar('SQRT', 1, ([x]) => {
    if (toDouble(x) < 0) throw expected('a number that is not negative', x);
    return float(Math.sqrt(toDouble(x)));
  }),
];
