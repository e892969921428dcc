// Sparkplug's data types as JSON.
import { isJsonObject, parseExact, type JsonObject } from '#core/base';
import { DecodeError } from '../decoding/reading.js';
import type { Metric, Scalar } from './payload.js';

export const TYPE = {
  int8: 1,
  uint32: 7,
  uint64: 8,
  float: 9,
  double: 10,
  boolean: 11,
  string: 12,
  dateTime: 13,
  int8Array: 22,
  dateTimeArray: 34,
};
const BAD_QUALITY = 0;
const LATEST_MS = 253_402_300_799_999;

const isInteger = (type: number) => type >= TYPE.int8 && type <= TYPE.uint64;
const bitsOf = (type: number) => 8 << ((type - 1) % 4);
const isSigned = (type: number) => type <= 4;

export const timeOf = (ms: string | bigint | undefined): string | undefined =>
  Number(ms) > 0 && Number(ms) <= LATEST_MS ? new Date(Number(ms)).toISOString() : undefined;

/** Clients differ in how many bits of a negative number they send, so it is cut to its type's width first. */
const integerOf = (raw: bigint, type: number) =>
  parseExact(String(isSigned(type) ? BigInt.asIntN(bitsOf(type), raw) : BigInt.asUintN(bitsOf(type), raw)));

const finite = (number: number) => (Number.isFinite(number) ? number : null);

/** Gives the shortest decimal that is the same float, so that 18.4 is not 18.399999618530273. */
function floatOf(float: number): number | null {
  const shorter = [6, 7, 8].map((digits) => Number(float.toPrecision(digits)));
  return finite(shorter.find((each) => Math.fround(each) === float) ?? float);
}

function scalarOf(
  { intValue, longValue, floatValue, doubleValue, booleanValue, stringValue }: Scalar,
  type = 0,
): unknown {
  const whole = longValue ?? intValue;
  if (whole === undefined) {
    if (floatValue !== undefined) return floatOf(floatValue);
    return doubleValue === undefined ? (booleanValue ?? stringValue ?? null) : finite(doubleValue);
  }
  return type === TYPE.dateTime
    ? (timeOf(BigInt(whole)) ?? null)
    : integerOf(BigInt(whole), isInteger(type) ? type : TYPE.uint64);
}

function arrayOf(bytes: Buffer, arrayType: number): unknown[] {
  const type = arrayType - TYPE.int8Array + 1;
  if (type === TYPE.string) return bytes.toString().split('\0').slice(0, -1);
  if (type === TYPE.boolean) {
    const length = bytes.length < 4 ? 0 : Math.min(bytes.readUInt32LE(), 8 * (bytes.length - 4));
    return Array.from({ length }, (_, index) => ((bytes[4 + (index >> 3)] ?? 0) & (0x80 >> (index % 8))) > 0);
  }
  const size = isInteger(type) ? bitsOf(type) / 8 : type === TYPE.float ? 4 : 8;
  return Array.from({ length: Math.floor(bytes.length / size) }, (_, index) => {
    const at = index * size;
    if (type === TYPE.float) return floatOf(bytes.readFloatLE(at));
    if (type === TYPE.double) return finite(bytes.readDoubleLE(at));
    return scalarOf({ longValue: String(size === 8 ? bytes.readBigUInt64LE(at) : bytes.readUIntLE(at, size)) }, type);
  });
}

/** A metric of bad quality has no reading. */
export function metricValue(metric: Metric, type = metric.datatype ?? 0): unknown {
  const { isNull, properties, bytesValue, dataSet, template } = metric;
  const quality = properties?.values?.[properties.keys?.indexOf('Quality') ?? -1]?.intValue;
  if (isNull || quality === BAD_QUALITY) return null;
  if (bytesValue)
    return type >= TYPE.int8Array && type <= TYPE.dateTimeArray
      ? arrayOf(bytesValue, type)
      : bytesValue.toString('base64');
  if (template)
    return Object.fromEntries((template.metrics ?? []).map((each) => [each.name, metricValue(each)])) as JsonObject;
  if (!dataSet) return scalarOf(metric, type);
  const { columns = [], types = [], rows = [] } = dataSet;
  return rows.map(
    ({ cells = [] }) =>
      Object.fromEntries(
        cells.slice(0, columns.length).map((cell, index) => [columns[index], scalarOf(cell, types[index])]),
      ) as JsonObject,
  );
}

/** Turns a command such as `{"Setpoint": -18}` into metrics of the types that the device was born with. */
export function metricsOf(command: unknown, types: Readonly<Record<string, number>>): Metric[] {
  if (!isJsonObject(command)) throw new DecodeError('A command for a Sparkplug device is a JSON object of metrics.');
  return Object.entries(command).map(([name, value]) => {
    const datatype = Object.hasOwn(types, name) ? types[name] : undefined;
    if (datatype === undefined) throw new DecodeError(`The device's birth has no metric "${name}".`);
    const scalar = scalarFor(value, datatype);
    if (!scalar)
      throw new DecodeError(`The metric "${name}", of the type ${datatype}, cannot take ${JSON.stringify(value)}.`);
    return { name, datatype, ...scalar };
  });
}

function scalarFor(value: unknown, type: number): Scalar | undefined {
  if (typeof value === 'boolean') return type === TYPE.boolean ? { booleanValue: value } : undefined;
  if (typeof value === 'string') {
    if (type === TYPE.dateTime) return Date.parse(value) > 0 ? { longValue: String(Date.parse(value)) } : undefined;
    return type >= TYPE.string && type <= 15 ? { stringValue: value } : undefined;
  }
  if (typeof value !== 'number') return undefined;
  if (type === TYPE.float || type === TYPE.double)
    return type === TYPE.float ? { floatValue: value } : { doubleValue: value };
  if (!isInteger(type) || !Number.isSafeInteger(value) || Number(integerOf(BigInt(value), type)) !== value)
    return undefined;
  return bitsOf(type) === 64 ? { longValue: String(BigInt.asUintN(64, BigInt(value))) } : { intValue: value >>> 0 };
}
