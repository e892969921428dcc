import { Convention } from './convention.js';
import { NO_DELIMITER } from './csv-header.js';
import { dateReadings, type DateOrder } from './date-spelling.js';
import type { FileOptions } from './event-file.js';
import { numberReadings, type DecimalMark } from './number-spelling.js';

/** `delimiter` is that of a CSV file. Beside any but a comma, a point may well group thousands. */
export const numberConvention = ({ decimal }: FileOptions, delimiter = NO_DELIMITER): Convention<DecimalMark> =>
  new Convention({
    choices: ['point', 'comma'],
    readingsOf: numberReadings,
    option: 'decimal',
    given: decimal,
    usual: (text) => ([',', NO_DELIMITER].includes(delimiter) && text.includes('.') ? 'point' : undefined),
  });

export const dateConvention = ({ dateOrder }: FileOptions): Convention<DateOrder> =>
  new Convention({
    choices: ['dmy', 'mdy'],
    readingsOf: dateReadings,
    option: 'dateOrder',
    given: dateOrder,
  });
