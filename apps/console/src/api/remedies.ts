// The hub's remedies name the members of its API. These name the parts of a page that stand for them.
import { TidegateError, withRemedy, type Blame } from '#core/base';

const UNBOUND = 'Choose it under Inputs and outputs.';

/** They are found by an error's code and the member at fault. */
const REMEDIES: Partial<Record<string, string>> = {
  'job.conflict state': 'If that is meant, tick "Drop its open windows".',
  'job.invalid from': 'Choose one under "Start at".',
  'query.invalid functions': 'Write it under Inputs and outputs.',
  'query.invalid inputs.dataSet': UNBOUND,
  'query.invalid inputs.stream': UNBOUND,
  'query.invalid outputs': UNBOUND,
};

export const ownRemedy = (code: string, { member }: Blame): string | undefined => REMEDIES[`${code} ${member}`];

export function wordsOf(error: Pick<Error, 'message'>): string {
  if (!(error instanceof TidegateError)) return error.message;
  if (error.code === 'hub.unavailable' && error.blame.member === 'url') return 'The hub did not answer. Is it running?';
  return withRemedy(error, ownRemedy(error.code, error.blame) ?? error.remedy);
}
