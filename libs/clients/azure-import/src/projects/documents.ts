import { z } from 'zod';
import { readText } from '#clients/files';
import { errorText, isJsonObject, parseInput, TidegateError } from '#core/base';

/**
 * Azure's tools take a member's name in any letter case, and write null or "" for what is not set.
 * Members that are not named here are dropped, and with them every key and connection string.
 */
function members<Shape extends z.ZodRawShape>(shape: Shape) {
  const spellings = new Map(Object.keys(shape).map((name) => [name.toLowerCase(), name]));
  const respelled = (value: unknown) =>
    isJsonObject(value)
      ? Object.fromEntries(
          Object.entries(value)
            .filter(([, member]) => member !== null && member !== '')
            .map(([name, member]) => [spellings.get(name.toLowerCase()) ?? name, member]),
        )
      : value;
  return z.preprocess(respelled, z.object(shape));
}

const text = z.string().optional();
const list = <Item extends z.ZodType>(item: Item) => z.array(item).default([]);
const seconds = z
  .preprocess((given) => (typeof given === 'string' ? Number(given) : given), z.number().min(-1))
  .optional();
const Serialization = members({ Type: text }).optional();

/** This is `asaproj.json`. */
export const Manifest = members({
  startFile: text,
  configurations: list(members({ filePath: z.string(), subType: z.string() })),
});

export const JobConfig = members({
  EventsOutOfOrderPolicy: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['adjust', 'drop']))
    .default('adjust'),
  EventsOutOfOrderMaxDelayInSeconds: seconds.default(0),
  EventsLateArrivalMaxDelayInSeconds: seconds.default(-1),
  OutputErrorPolicy: text,
  CompatibilityLevel: z.coerce.number().optional(),
  DataLocale: text,
});
export type JobConfig = z.output<typeof JobConfig>;

export const InputConfig = members({
  Name: text,
  Type: text,
  DataSourceType: text,
  Serialization,
  CompressionType: text,
  PartitionKey: text,
});
export type InputConfig = z.output<typeof InputConfig> & { Name: string };

/** This file stands in for an input in a local run. Azure's tools name the input in either way. */
export const LocalInput = members({ InputAlias: text, Name: text, FilePath: text });
export interface LocalInput {
  readonly InputAlias: string;
  readonly FilePath: string | undefined;
}

export const OutputConfig = members({ Name: text, DataSourceType: text, Serialization });
export type OutputConfig = z.output<typeof OutputConfig> & { Name: string };

export const FunctionConfig = members({ Name: text, OutputType: text });

const TestInput = members({ InputAlias: z.string(), Format: text, FilePath: text });

const ExpectedOutput = members({
  OutputAlias: z.string(),
  FilePath: text,
  Required: z.boolean().default(true),
  IgnoreFields: list(z.string()),
});

const TestCase = members({ Name: z.string(), Inputs: list(TestInput), ExpectedOutputs: list(ExpectedOutput) });
export type TestCase = z.output<typeof TestCase>;

export const TestConfig = members({ Script: text, TestCases: z.array(TestCase).min(1, 'Expected at least one case') });

export function readDocument<Schema extends z.ZodType>(schema: Schema, file: string): z.output<Schema> {
  const json = readText(file);
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    // The parser's own message quotes the text around the fault, which may be a key.
    const [, position] = /at position (\d+)/.exec(errorText(error)) ?? [];
    const place = position ? ` at line ${json.slice(0, Number(position)).split('\n').length}` : '';
    throw new TidegateError('file.invalid', `${file} is not valid JSON${place}.`);
  }
  return parseInput(schema, value, file);
}
