import type { DataType } from '#core/definitions';
import { castSql } from './model.js';

/**
 * Gives the value at the latest time, of those that are not null. Each is put behind a text that sorts as its time does,
 * so the aggregate needs neither a sort nor memory for its group. Moving the time by 2,000 years makes its bytes positive.
 * Of rows with one time, that with the highest id is the last.
 */
export function lastSql(value: string, time: string, id: string, dataType: DataType): string {
  const timeBytes = `coalesce(timestamptz_send(${time}::timestamptz + interval '17532000 hours'), int8send(0))`;
  const sortable = `encode(${timeBytes} || int8send(${id}::bigint), 'hex')`;
  return castSql(`substr(max((${sortable} || ${value}::text) COLLATE "C"), 33)`, dataType);
}
