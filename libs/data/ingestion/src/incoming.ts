import { isJsonObject, itemAt, lastOf, must, parseExact, plainText, TidegateError } from '#core/base';
import { isEnvelope, jsonEvents, recognised, typedEvents, unwrap, type FileOptions } from '#core/definitions';
import { InvalidEventsError } from '#core/events';
import { parseExactEvent } from '#core/scanner';
import type { DefinitionCatalog, StoredDefinition } from '#data/data-sets';
import type { Settings } from '#platform/settings';
import { assertCount, readPostedEvents, type Post } from './posted-events.js';
import { postedFile } from './posted-file.js';

/** An event on its way to a definition. */
export interface Incoming {
  readonly target: StoredDefinition;
  /** With a `fault`, it is the text that could not be read. */
  readonly value: unknown;
  readonly fault?: string;
  readonly line?: number;
  /** A CloudEvent's ordering key. */
  readonly key?: string;
}

export interface IncomingBatch {
  readonly events: readonly Incoming[];
  readonly notes?: readonly string[];
}

/** JSON, JSON Lines, CSV or CloudEvents, all for one definition. */
export async function readBatch(
  target: StoredDefinition,
  post: Post,
  options: FileOptions,
  settings: Settings,
): Promise<IncomingBatch> {
  const posted = postedFile(post, options, settings);
  if (!posted || posted.file.format === 'json') {
    const { events } = readPostedEvents(post, { ...settings, parse: parseExact });
    return { events: events.map(({ value, key }) => ({ target, value, key })) };
  }
  const { reading, notes } = posted;
  const file = await recognised(posted.file, reading);
  const events: Incoming[] = [];
  // People write CSV, so its spellings are put right. JSON Lines comes from programs, and is taken at its word.
  for await (const batch of file.format === 'csv'
    ? typedEvents(file, target.definition, reading)
    : jsonEvents(file, reading)) {
    for (const { value, fault, line } of batch) assertCount(events.push({ target, value, fault, line }), settings);
  }
  return { events, notes: notes.size > 0 ? [...notes] : undefined };
}

/** Envelopes that each name their definition. */
export async function readEnvelopes(
  catalog: DefinitionCatalog,
  post: Post,
  count: 'one' | 'many',
  settings: Settings,
): Promise<IncomingBatch> {
  const body = parseExactEvent(post.body, settings.maxJsonDepth);
  const values = count === 'one' ? [body] : isJsonObject(body) && body.IoTEvents;
  if (!Array.isArray(values))
    throw new TidegateError('body.invalid', 'Expected {"IoTEvents": [...]}, with an envelope for each event.');
  assertCount(values.length, settings);

  const names = values.map(definitionNameOf);
  const targets = await catalog.findAll(new Set(names));
  InvalidEventsError.throwIfAny(names, (name) => {
    const message = name
      ? `There is no definition "${plainText(name, 130)}".`
      : "Expected a definition's name, or a path that ends in it.";
    return targets.has(name) ? [] : [{ path: 'AppProperties.EventDefinition', message }];
  });
  const targetAt = (index: number) => must(targets.get(itemAt(names, index)), 'every name has been checked');
  return { events: values.map((value: unknown, index) => ({ target: targetAt(index), value })) };
}

function definitionNameOf(value: unknown): string {
  const path = isEnvelope(value) && unwrap(value).appProperties?.EventDefinition;
  return typeof path === 'string' ? lastOf(path.split(/[/\\]/)).normalize() : '';
}
