import type { z } from 'zod';
import { TidegateError } from '#core/base';
import {
  addSamples,
  FileOptions,
  Inferrer,
  TimeZone,
  type EventFile,
  type Inference,
  type Reading,
} from '#core/definitions';
import type { Settings } from '#platform/settings';

export const InferOptions = FileOptions.extend({ timeZone: TimeZone.optional() });
export type InferOptions = z.output<typeof InferOptions>;

export async function inferFrom(
  posted: { file: EventFile; reading: Reading; notes: Set<string> } | undefined,
  { timeZone }: InferOptions,
  { maxDefinitionProperties }: Settings,
): Promise<Omit<Inference, 'zoneless'>> {
  if (!posted)
    throw new TidegateError('body.unsupported', 'Send samples as application/json, application/x-ndjson or text/csv.');
  const inferrer = new Inferrer(maxDefinitionProperties, timeZone);
  await addSamples(inferrer, posted.file, posted.reading);
  const { zoneless, notes, ...inference } = inferrer.finish();
  return { ...inference, notes: [...posted.notes, ...notes] };
}
