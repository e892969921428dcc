import { textOf } from '../../api/json';
import type { Row } from '../data-sets/odata';
import type { Target } from './target';

const END_LENGTH = 20;

/** Tells one series of a source from the others. */
export interface Line {
  readonly target: Target;
  /** It has the line's values of the columns in `by`. */
  readonly key: Row;
  /** These are those values in words, which may be shortened. It is empty if there are none. */
  readonly series: string;
  /** The lines of several sources share it if their values are the same. */
  readonly seriesId: string;
  readonly deviceId: string | undefined;
}

export const identityOf = ({ by }: Target, row: Row): string => textOf(by.map(({ name }) => row[name]));

/** Long ids mostly differ at one end. */
const shortened = (text: string) =>
  text.length > 2 * END_LENGTH ? `${text.slice(0, END_LENGTH)}…${text.slice(-END_LENGTH)}` : text;

export function lineOf(target: Target, key: Row): Line {
  const { by, deviceColumn, devices } = target;
  const values = by.map(({ name }) => key[name] ?? null);
  const texts = values.every((value) => value === null) ? [] : values.map((value) => textOf(value ?? ''));
  const deviceId = key[deviceColumn] ?? (devices?.length === 1 ? devices[0] : undefined);
  return {
    target,
    key,
    series: texts.map((text) => shortened(text) || '–').join(' · '),
    seriesId: textOf(texts),
    deviceId: typeof deviceId === 'string' ? deviceId : undefined,
  };
}
