import { didYouMean, TidegateError } from '#core/base';
import type { Reading } from '#core/definitions';
import { referenceRecords, runOnFiles, type Plan, type SqlRecord } from '#languages/stream-sql';
import { wordsOf } from '../remedies.js';
import { compareRows, type Difference } from './compare-rows.js';
import type { TestCase } from './documents.js';
import { isSame, type Named } from './names.js';
import type { TestSuite } from './test-suite.js';

export interface OutputResult extends Difference {
  readonly output: string;
}

export interface FailedRow {
  readonly input: string;
  readonly line: number;
  readonly step: string;
  readonly reason: string;
}

export interface CaseResult {
  readonly name: string;
  readonly passed: boolean;
  /** Those that were compared. */
  readonly outputs: readonly OutputResult[];
  /** They do not fail the case, since a case may well test what bad events do. */
  readonly failedRows: readonly FailedRow[];
  /** Why it could not run. */
  readonly error?: string;
}

export interface Bench extends Pick<TestSuite, 'functions' | 'open'> {
  readonly plan: Plan;
  readonly reading: Reading;
}

/** A case that cannot run fails, and stops no other. */
export async function runCase(testCase: TestCase, bench: Bench): Promise<CaseResult> {
  const name = testCase.Name;
  try {
    const { rows, failedRows } = await rowsOf(testCase, bench);
    const outputs = await compareOutputs(testCase, rows, bench);
    const passed = outputs.every(({ missing, unexpected }) => missing.length + unexpected.length === 0);
    return { name, passed, outputs, failedRows };
  } catch (error) {
    if (!(error instanceof TidegateError)) throw error;
    return { name, passed: false, outputs: [], failedRows: [], error: wordsOf(error) };
  }
}

async function rowsOf({ Inputs }: TestCase, { plan, functions, reading, open }: Bench) {
  const fileOf = ({ name }: Named) => {
    const { FilePath, Format } = Inputs.find(({ InputAlias }) => isSame(InputAlias, name)) ?? {};
    if (FilePath) return [name, open(FilePath, Format)] as const;
    throw invalid(`The query reads "${name}", and "Inputs" has no FilePath for it.`);
  };
  const rows = new Map(plan.outputs.map(({ name }) => [name, [] as SqlRecord[]]));
  const failedRows: FailedRow[] = [];
  await runOnFiles(plan, {
    inputs: Object.fromEntries(plan.inputs.map(fileOf)),
    references: Object.fromEntries(plan.references.map(fileOf)),
    functions,
    // On files this changes and drops nothing, as in Azure's local runs.
    policy: { name: 'exact' },
    reading,
    sink: {
      write: (output, record) => rows.get(output)!.push(record),
      fail: ({ cause, step, reason }) => failedRows.push({ input: cause.stream, line: cause.offset, step, reason }),
    },
    isFull: () => false,
    flush: async () => {},
  });
  return { rows, failedRows };
}

/** An output that the case does not name must have no rows. */
async function compareOutputs(
  { ExpectedOutputs }: TestCase,
  rows: ReadonlyMap<string, SqlRecord[]>,
  { reading, open }: Bench,
): Promise<OutputResult[]> {
  const outputs = [...rows.keys()];
  const results: OutputResult[] = [];
  for (const { OutputAlias, FilePath, IgnoreFields } of ExpectedOutputs.filter(({ Required }) => Required)) {
    const output = outputs.find((name) => isSame(name, OutputAlias));
    if (!output) throw invalid(`The query has no output "${OutputAlias}".`, didYouMean(OutputAlias, outputs));
    if (!FilePath) throw invalid(`The output "${output}" is required, and has no FilePath.`);
    const expected = await referenceRecords(FilePath, open(FilePath), reading);
    results.push({ output, ...compareRows(expected, rows.get(output)!, IgnoreFields) });
  }
  const unnamed = [...rows].filter(([name]) => !ExpectedOutputs.some(({ OutputAlias }) => isSame(OutputAlias, name)));
  return [...results, ...unnamed.map(([output, unexpected]) => ({ output, missing: [], unexpected }))];
}

const invalid = (message: string, remedy?: string) => new TidegateError('test.invalid', message, remedy);
