import { didYouMean, TidegateError } from '#core/base';
import type { Reading } from '#core/definitions';
import { referenceRecords, runOnFiles, type Plan, type SqlRecord } from '#languages/stream-sql';
import type { TestCase } from '../projects/documents.js';
import { isGiven, isSame, type Named } from '../projects/names.js';
import { compareRows, type Difference } from './compare-rows.js';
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
  /** It has only those that were compared. */
  readonly outputs: readonly OutputResult[];
  /** They do not fail the case, since a case may well test what bad events do. */
  readonly failedRows: readonly FailedRow[];
  /** It says why the case could not run. */
  readonly error?: TidegateError;
}

interface CaseContext extends Pick<TestSuite, 'functions' | 'open'> {
  readonly plan: Plan;
  readonly reading: Reading;
}

/** The given functions take the place of the project's own. */
export async function runSuite(suite: TestSuite, plan: Plan, reading: Reading, given: Record<string, string> = {}) {
  const kept = Object.entries(suite.functions).filter(([name]) => !isGiven(name, given));
  const context = { plan, reading, open: suite.open, functions: { ...Object.fromEntries(kept), ...given } };
  const results: CaseResult[] = [];
  for (const testCase of suite.cases) results.push(await runCase(testCase, context));
  return results;
}

/** A case that cannot run fails, and stops no other. */
async function runCase(testCase: TestCase, context: CaseContext): Promise<CaseResult> {
  const name = testCase.Name;
  try {
    const { rows, failedRows } = await rowsOf(testCase, context);
    const outputs = await compareOutputs(testCase, rows, context);
    const passed = outputs.every(({ missing, unexpected }) => missing.length + unexpected.length === 0);
    return { name, passed, outputs, failedRows };
  } catch (error) {
    if (!(error instanceof TidegateError)) throw error;
    return { name, passed: false, outputs: [], failedRows: [], error };
  }
}

async function rowsOf({ Inputs }: TestCase, { plan, functions, reading, open }: CaseContext) {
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
      write: (output, results) => results.forEach((row) => rows.get(output)?.push(results.recordAt(row))),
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
  { reading, open }: CaseContext,
): Promise<OutputResult[]> {
  const outputs = [...rows.keys()];
  const results: OutputResult[] = [];
  for (const { OutputAlias, FilePath, IgnoreFields } of ExpectedOutputs.filter(({ Required }) => Required)) {
    const output = outputs.find((name) => isSame(name, OutputAlias));
    if (!output) throw invalid(`The query has no output "${OutputAlias}".`, didYouMean(OutputAlias, outputs));
    if (!FilePath) throw invalid(`The output "${output}" is required, and has no FilePath.`);
    const expected = await referenceRecords(FilePath, open(FilePath), reading);
    results.push({ output, ...compareRows(expected, rows.get(output) ?? [], IgnoreFields) });
  }
  const unnamed = [...rows].filter(([name]) => !ExpectedOutputs.some(({ OutputAlias }) => isSame(OutputAlias, name)));
  return [...results, ...unnamed.map(([output, unexpected]) => ({ output, missing: [], unexpected }))];
}

const invalid = (message: string, remedy?: string) => new TidegateError('test.invalid', message, remedy);
