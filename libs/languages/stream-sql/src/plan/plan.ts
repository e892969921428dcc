import { itemAt } from '#core/base';
import type { Note, QueryText, Span } from '#languages/syntax';
import { carriesOf } from '../aggregates/carried.js';
import type { AnalyticSpec } from '../operators/analytic.js';
import type { ApplySpec } from '../operators/apply.js';
import type { LookupSpec } from '../operators/lookup.js';
import type { MatchSpec } from '../operators/match.js';
import type { SourceSpec } from '../operators/source.js';
import type { FilterSpec, ProjectSpec } from '../operators/stateless.js';
import type { StreamJoinSpec } from '../operators/stream-join.js';
import { MadeRecords } from '../rows/made-records.js';
import type { Script, Table } from '../syntax/tree.js';
import type { Locale } from '../values/convert.js';
import type { WindowSpec } from '../windows/window.js';
import { isPartitionKey, type EventKey } from './event-keys.js';

export type Spec =
  | SourceSpec
  | FilterSpec
  | ProjectSpec
  | ApplySpec
  | LookupSpec
  | StreamJoinSpec
  | AnalyticSpec
  | MatchSpec
  | WindowSpec;

export interface Keying {
  readonly what: string;
  readonly keys: readonly EventKey[];
}

export interface Node {
  /** This names its state. It follows from its step's name and its place in that step. */
  readonly id: string;
  /** This is the input or step whose counters it adds to. */
  readonly step: string;
  readonly spec: Spec;
  /** This is for people. */
  readonly description: string;
  /** This is where its rows come from. Only a join has a right side. */
  readonly left: readonly Node[];
  readonly right: readonly Node[];
  /** These are the ids of the sources before it, and the outputs after it. */
  readonly sources: readonly string[];
  readonly outputs: string[];
  /** It is equal in two plans if it would hold the same state in both. */
  readonly signature: string;
  /** This is how long after an event's time it can still send a row that the event bears on, in microseconds. */
  readonly reach: number;
  /** These are the things that it does with several rows, each with the keys of events that it keeps apart. */
  readonly keyings: readonly Keying[];
}

export const holdsRows = ({ spec }: Node): boolean => ['window', 'join', 'analytic', 'match'].includes(spec.kind);

export const carriesValues = (spec: Spec): boolean => spec.kind === 'window' && carriesOf(spec.aggregates).length > 0;

/** This is the part of a node's reach for which a reading holds after its own window, in microseconds. */
export const longestHoldOf = ({ spec }: Node): number =>
  spec.kind === 'window' ? Math.max(0, ...carriesOf(spec.aggregates).map(({ holdsFor }) => holdsFor)) : 0;

/** This is a name as the query first spells it. */
export interface Alias {
  readonly name: string;
  readonly span: Span;
}

export interface Input extends Alias {
  /** These are the fields that the query names, in lower case. */
  readonly fields: Set<string>;
  /** These are the paths that nothing but its events could have. */
  readonly paths: { readonly names: readonly string[]; readonly span: Span }[];
  readsAllFields: boolean;
  /** This is the path of its declared key. */
  readonly keyPath: string | undefined;
}

export interface Output extends Alias {
  /** This has the columns of each statement that writes to it, unless events decide them. */
  readonly columnLists: (readonly string[])[];
}

export interface Plan {
  readonly query: QueryText;
  readonly tree: Script;
  readonly locale: Locale;
  /** Each comes after those that feed it. */
  readonly nodes: readonly Node[];
  readonly inputs: readonly Input[];
  readonly references: readonly Alias[];
  readonly outputs: readonly Output[];
  readonly functions: readonly Alias[];
  readonly needsSandbox: boolean;
  readonly notes: readonly Note[];
}

/** Tells why the plan cannot run as one task a partition, if it cannot. */
export const whyOneTask = ({ nodes }: Plan): string | undefined =>
  nodes.flatMap(({ keyings, step }) =>
    keyings.filter(({ keys }) => !keys.some(isPartitionKey)).map(({ what }) => `${what} in "${step}"`),
  )[0];

/** Tells whether all that it holds comes from one input under TIMESTAMP BY, and is kept apart by that input's senders. */
export function isKeyedBySender({ nodes }: Plan): boolean {
  const holders = nodes.filter(holdsRows);
  const [id, another] = new Set(holders.flatMap(({ sources }) => sources));
  const spec = nodes.find((node) => node.id === id)?.spec;
  if (another !== undefined || spec?.kind !== 'source' || !spec.timestamp) return false;
  // A sender may have several clocks, and each would carry a value of its own into the same windows.
  if (holders.some((node) => carriesValues(node.spec))) return false;
  return holders.every(({ keyings }) => keyings.every(({ keys }) => spec.namesSender(keys)));
}

export const hasOwnTimes = ({ nodes }: Plan): boolean =>
  nodes.some(({ spec }) => spec.kind === 'source' && spec.timestamp);

/** Tells whether no two ways meet, at a step or at an output. */
export function isTree({ nodes }: Plan): boolean {
  const outputs = nodes.flatMap(({ spec }) => (spec.kind === 'project' ? (spec.output ?? []) : []));
  return new Set(outputs).size === outputs.length && nodes.every(({ left, right }) => left.length + right.length <= 1);
}

/** Writes an empty row for each event, at the time that the query gives it. */
export function timesOnly(plan: Plan): Plan {
  const sources = plan.nodes.filter(({ spec }) => spec.kind === 'source');
  const spec = { kind: 'project', records: () => new MadeRecords([]), output: '' } as const;
  return { ...plan, nodes: [...sources, { ...itemAt(sources, 0), id: '', spec, left: sources }] };
}

/** Gives the steps whose state the new plan cannot take over. */
export function stepsLosingState(before: Plan, after: Plan): string[] {
  const sharesClocks = isKeyedBySender(before) && !isKeyedBySender(after);
  const isKept = (node: Node) =>
    !sharesClocks && after.nodes.some(({ id, signature }) => id === node.id && signature === node.signature);
  return [...new Set(before.nodes.filter((node) => holdsRows(node) && !isKept(node)).map(({ step }) => step))];
}

export const textColumnsOf = (table: Table | undefined): Set<string> =>
  new Set(table?.columns.filter(({ type }) => type === 'nvarchar(max)').map(({ name }) => name.toLowerCase()));
