import type { z } from 'zod';
import type { Processor } from '#processor-host';
import { average, AverageSettings } from './average.js';
import { logging, LoggingSettings } from './logging.js';

interface BuiltIn {
  readonly processor: Processor;
  readonly settings: z.ZodType<object>;
  readonly start: 'earliest' | 'latest';
}

export const BUILT_IN = new Map<string, BuiltIn>([
  ['logging', { processor: logging, settings: LoggingSettings, start: 'earliest' }],
  ['average', { processor: average, settings: AverageSettings, start: 'latest' }],
]);
