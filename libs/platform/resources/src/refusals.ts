import { TidegateError, type JsonObject } from '#core/base';

/** The hub would end the old value of two equal keys, and the next run of the file would bring it back. */
export function assertBothKeysChange(
  members: readonly [string, string],
  wanted: JsonObject,
  before?: JsonObject,
): void {
  const old = before?.[members[0]];
  if (!old || old !== before?.[members[1]] || members.some((member) => wanted[member] === undefined)) return;
  const [kept, ...others] = members.filter((member) => wanted[member] === old);
  if (kept && others.length === 0)
    throw new TidegateError(
      'key.invalid',
      'Both keys have this value, so it would go on working after the other is replaced.',
      'Replace it too, or leave it out.',
      { member: kept },
    );
}

/** Names the member that holds a query with a fault, so that a file can give its line. */
export async function blameQuery<Result>(member: string, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof TidegateError && error.code === 'query.invalid')) throw error;
    throw new TidegateError(error.code, error.message, error.remedy, { ...error.blame, member });
  }
}
