import type { Completion, CompletionContext } from '@codemirror/autocomplete';
import { sql, SQLDialect } from '@codemirror/lang-sql';
import type { Extension } from '@codemirror/state';
import { must } from '#core/base';
import { hub } from '../../api/client';
import { nameOf } from '../../api/hub';
import { isNumeric, isRecord } from '../../api/json';
import { queries } from '../../api/queries';

const KEYWORDS =
  'SELECT INTO FROM WHERE GROUP BY HAVING WITH AS TIMESTAMP OVER PARTITION JOIN LEFT OUTER INNER ON UNION CROSS APPLY AND OR NOT IN ' +
  'LIKE BETWEEN IS NULL CASE WHEN THEN ELSE END DISTINCT LIMIT DURATION MATCH_RECOGNIZE MEASURES PATTERN DEFINE CREATE TABLE ' +
  'AT TIME ZONE';
const FUNCTIONS =
  'TumblingWindow HoppingWindow SlidingWindow SessionWindow AVG COUNT MAX MIN SUM STDEV Collect CollectTop TopOne LAG LAST ISFIRST CAST ' +
  'TRY_CAST COALESCE CONCAT DATEADD DATEDIFF DATEPART ROUND GetArrayElements GetMetadataPropertyValue AnomalyDetection_SpikeAndDip ' +
  'TIME_IN_STATE TIME_WEIGHTED_AVG COUNTER_INCREASE';
const HUB_FIELDS = {
  EventEnqueuedUtcTime: '',
  PartitionId: 0,
  IoTHub: { ConnectionDeviceId: '', MessageId: '', EnqueuedTime: '' },
  System: { Timestamp: '' },
};

const dialect = SQLDialect.define({
  keywords: KEYWORDS.toLowerCase(),
  builtin: FUNCTIONS.toLowerCase(),
  identifierQuotes: '[',
});

const quoted = (name: string): string =>
  /^[\p{L}_][\p{L}\d_]*$/u.test(name) ? name : `[${name.replaceAll(']', ']]')}]`;

const cached = <Item>(key: unknown[], queryFn: () => Promise<Item[]>) =>
  queries.fetchQuery({ queryKey: ['completion', ...key], queryFn, staleTime: 10_000 }).catch(() => []);

const recentEvents = (name: string) =>
  cached([name], () => hub.call('GET /api/streams/:name/events', { name, query: { last: 10, limit: 100 } }));

const optionOf = (label: string, type: string, detail?: string): Completion => ({
  label,
  type,
  detail,
  apply: quoted(label),
  boost: 1,
});
const completionsOf = (words: string, type: string) => words.split(' ').map((label) => ({ label, type }));

/** Fields come from the latest events of the streams that the query, or its inputs, name. */
async function complete(context: CompletionContext, boundStreams: readonly string[]) {
  const { from, text } = must(context.matchBefore(/[\p{L}\d_.]*/u), 'the pattern matches the empty text');
  const query = context.state.doc.toString();
  const isAfterFrom = /\b(FROM|JOIN|INTO)\s+$/i.test(query.slice(Math.max(0, from - 40), from));
  if (!text && !isAfterFrom && !context.explicit) return null;
  const streams = (await cached([], () => hub.call('GET /api/streams'))).map(nameOf);
  const validFor = /^[\p{L}\d_]*$/u;
  if (isAfterFrom) return { from, validFor, options: [...streams, 'commands'].map((name) => optionOf(name, 'class')) };

  const read = streams.filter(
    (name) => boundStreams.includes(name) || query.toLowerCase().includes(name.toLowerCase()),
  );
  const events = await Promise.all(read.slice(0, 8).map(recentEvents));
  const roots = [HUB_FIELDS, ...events.flat().map(({ body }) => body)].filter(isRecord);
  const parents = text.split('.').slice(0, -1);
  const descend = (names: string[]) =>
    names.reduce((records, name) => records.map((record) => record[name]).filter(isRecord), roots);
  // What stands before the first dot may be an alias.
  const records = descend(parents).length > 0 ? descend(parents) : descend(parents.slice(1));
  const fields = [...new Map(records.flatMap((record) => Object.entries(record)))].map(([name, value]) =>
    optionOf(name, 'property', isRecord(value) ? 'record' : isNumeric(value) ? 'number' : undefined),
  );
  const words =
    parents.length > 0 ? [] : [...completionsOf(KEYWORDS, 'keyword'), ...completionsOf(FUNCTIONS, 'function')];
  return { from: from + text.lastIndexOf('.') + 1, validFor, options: [...fields, ...words] };
}

export const streamSql = (boundStreams: () => readonly string[]): Extension => [
  sql({ dialect }).language,
  dialect.language.data.of({ autocomplete: (context: CompletionContext) => complete(context, boundStreams()) }),
];
