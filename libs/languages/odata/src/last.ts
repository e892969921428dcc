import type { DataType } from '#core/definitions';
import { castSql } from './model.js';

/**
 * Gives the value at the latest time, of those that are not null. Each is put behind a text that sorts as its time does,
 * so the aggregate needs neither a sort nor memory for its group. Moving the time by 2,000 years makes its bytes positive.
 */
export function lastSql(value: string, time: string, dataType: DataType): string {
  const sortable = `coalesce(encode(timestamptz_send(${time}::timestamptz + interval '17532000 hours'), 'hex'), repeat('0', 16))`;
  return castSql(`substr(max((${sortable} || ${value}::text) COLLATE "C"), 17)`, dataType);
}
