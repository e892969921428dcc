// The shape of a hub file. The hub judges names, keys and limits, by the rules of its own routes.
import { z } from 'zod';
import { MIXED_PROOFS, mixesProofs } from '#core/api';
import { didYouMean, errorText, isJsonObject, plainWording, type JsonObject } from '#core/base';
import { Definition, FileOptions, TimeZone, type FileFormat } from '#core/definitions';
import type { Fault, Path } from './faults.js';
import { BUILT_IN_STREAMS } from './stream-names.js';

/** What a file may refer to. Each throws if it is not there. */
export interface Surroundings {
  file(path: string): string;
  formatOf(path: string): FileFormat;
  variable(name: string): string;
}

const strict = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== 'unrecognized_keys') return undefined;
      const known = Object.keys(shape);
      return `It is not known here. ${didYouMean(issue.keys[0]!, known) ?? `Choose from ${known.join(', ')}.`}`;
    },
  });

const Text = z.string().min(1, 'It is empty');
const Members = z.custom<JsonObject>(isJsonObject, 'Expected names with values, or {} for none');
const Thumbprint = Text.transform((text) => text.replace(/[: ]/g, '').toUpperCase());
const Start = { start: Text.optional(), commandsFromHistory: z.boolean().optional() };

/** A bare text stands for an object with that one member. */
const orJust = <Schema extends z.ZodType>(member: string, schema: Schema) =>
  z.preprocess((value) => (typeof value === 'string' ? { [member]: value } : value), schema);

const listOf = <Item extends z.ZodType>(item: Item) =>
  z.array(item, { error: 'Expected a list, each entry after a "-", or [] for none' }).optional();

const fetching =
  <From, To>(fetch: (from: From) => To) =>
  (from: From, context: z.RefinementCtx): To => {
    try {
      return fetch(from);
    } catch (error) {
      context.addIssue(errorText(error));
      return z.NEVER;
    }
  };

function schemaIn(around: Surroundings) {
  const Source = z
    .union([Text, strict({ file: Text }), strict({ env: Text })], {
      error: 'Expected text, {file: PATH} or {env: NAME}',
    })
    .transform(
      fetching((given) =>
        typeof given === 'string' ? given : 'file' in given ? around.file(given.file) : around.variable(given.env),
      ),
    );
  const Key = Source.transform((key) => key.trim())
    .pipe(Text)
    .optional();

  const identity = {
    id: Text.refine((id) => !id.includes('/'), 'An id has no "/". List a module under the "modules" of its device'),
    key: Key,
    secondaryKey: Key,
    thumbprint: Thumbprint.optional(),
    secondaryThumbprint: Thumbprint.optional(),
    caSigned: z.literal(true, 'Expected true. To use something else, give a key or a thumbprint').optional(),
    authority: Text.optional(),
    status: z.enum(['enabled', 'disabled']).optional(),
    profile: orJust(
      'name',
      strict({ name: Text.optional(), publish: listOf(Text), subscribe: listOf(Text) }),
    ).optional(),
    topic: Text.optional(),
    tags: Members.optional(),
    desired: Members.optional(),
  };
  const checkIdentity = (given: z.output<z.ZodObject<typeof identity>>, context: z.RefinementCtx) => {
    if (mixesProofs(given)) context.addIssue(MIXED_PROOFS);
    if (given.topic && !given.profile)
      context.addIssue({ code: 'custom', path: ['topic'], message: 'It needs a profile' });
  };
  const Module = orJust('id', strict(identity).superRefine(checkIdentity));

  const JobInput = z
    .union(
      [
        strict({ stream: Text, partitionKey: Text.optional() }),
        strict({ dataSet: Text }),
        FileOptions.omit({ encoding: true }).extend({ file: Text }),
      ],
      { error: 'Expected {stream: NAME}, {dataSet: NAME} or {file: PATH}' },
    )
    .transform(
      fetching((input) => {
        if (!('file' in input)) return input;
        const { file, ...options } = input;
        return { file: { ...options, format: around.formatOf(file), text: around.file(file) } };
      }),
    );
  const JobOutput = z.union(
    [
      strict({ stream: Text, key: Text.optional() }),
      strict({ definition: Text }),
      strict({ commands: Members }),
      strict({ webhook: strict({ url: Source, headers: z.record(z.string(), Source).optional() }) }),
    ],
    { error: 'Expected {stream: NAME}, {definition: NAME}, {commands: {}} or {webhook: {url: URL}}' },
  );

  return strict({
    devices: listOf(orJust('id', strict({ ...identity, modules: listOf(Module) }).superRefine(checkIdentity))),
    policies: listOf(strict({ name: Text, permissions: z.array(Text), key: Key, secondaryKey: Key })),
    authorities: listOf(strict({ name: Text, certificate: Source })),
    streams: listOf(
      orJust('name', strict({ name: Text, partitions: z.int().optional(), retentionDays: z.int().optional() })),
    ),
    consumerGroups: listOf(orJust('name', strict({ name: Text, stream: Text.default('telemetry') }))),
    definitions: listOf(strict(Definition.shape)),
    processors: listOf(
      strict({
        name: Text,
        module: Text.optional(),
        stream: Text.default('telemetry'),
        consumerGroup: Text.optional(),
        settings: Members.default({}),
        ...Start,
      }),
    ),
    jobs: listOf(
      strict({
        name: Text,
        query: Source,
        inputs: z.record(z.string(), JobInput).default({}),
        outputs: z.record(z.string(), JobOutput).default({}),
        functions: z.record(z.string(), Source).default({}),
        policy: z.enum(['exact', 'adjust', 'drop']).default('exact'),
        outOfOrderSeconds: z.number().optional(),
        lateArrivalSeconds: z.number().optional(),
        timeZone: TimeZone.optional(),
        ignoreCase: z.boolean().optional(),
        ...Start,
      }).refine(({ policy, lateArrivalSeconds }) => policy !== 'exact' || lateArrivalSeconds === undefined, {
        path: ['lateArrivalSeconds'],
        error: 'It is for the policies "adjust" and "drop"',
      }),
    ),
    routes: listOf(
      strict({
        name: Text,
        source: z.enum(BUILT_IN_STREAMS).default('telemetry'),
        condition: Text.default('true'),
        target: Text,
      }),
    ),
  });
}

export type HubFile = z.output<ReturnType<typeof schemaIn>>;
export type Section = keyof HubFile;
export type EntryOf<Name extends Section> = NonNullable<HubFile[Name]>[number];

export function parseHubFile(value: unknown, around: Surroundings): { file: HubFile } | { faults: Fault[] } {
  if (!isJsonObject(value))
    return { faults: [{ path: [], message: 'Expected sections such as "devices:" or "jobs:"' }] };
  const parsed = schemaIn(around).safeParse(value, { error: wordingOf });
  return parsed.success ? { file: parsed.data } : { faults: parsed.error.issues.flatMap((issue) => faultsOf(issue)) };
}

const wordingOf: z.core.$ZodErrorMap = (issue) => {
  if (issue.code !== 'invalid_type') return plainWording(issue);
  if ((issue.input ?? null) === null) return 'It needs a value';
  const isQuoted = issue.expected === 'number' && typeof issue.input === 'string' && /^\d+$/.test(issue.input);
  return isQuoted ? 'Expected a number, without quotes' : plainWording(issue);
};

/** Where a value has the members of just one of several forms, what is wrong lies within that form. */
function faultsOf(issue: z.core.$ZodIssue, within: Path = []): Fault[] {
  const path = [...within, ...(issue.path as Path)];
  if (issue.code === 'invalid_union') {
    const [meant, ...others] = issue.errors.filter((issues) => issues.every((inner) => inner.path.length > 0));
    if (meant && others.length === 0) return meant.flatMap((inner) => faultsOf(inner, path));
  }
  return [
    { path: [...path, ...(issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])], message: issue.message },
  ];
}
