import { plainText } from '#core/base';
import type { Answer, Dialect, Expectation, TopicMessage } from '#core/device-model';

export interface SentCommand extends TopicMessage {
  readonly id: number;
}

export interface Verdict {
  readonly id: number;
  /** It is null if the answer agrees. */
  readonly objection: string | null;
}

const isInquiry = ({ value }: Expectation) => value === undefined;

/**
 * Says what an answer means for the commands that were just sent, which come newest first.
 * Each value bears out one command that sets it at most, so one that was ignored is not done because its repeat was.
 * It also answers an inquiry, which is how a later Shelly is made to confirm a command that changed nothing.
 */
export function verdictsOn(
  commands: readonly SentCommand[],
  { values }: Answer,
  changedSubjects: readonly string[],
  dialect: Dialect,
): Verdict[] {
  const expected = commands.map((command) => ({ id: command.id, expectations: dialect.expectationsOf(command) }));
  const verdicts = new Map<number, string | null>();
  for (const [subject, said] of Object.entries(values)) {
    const isAbout = (expectation: Expectation) => expectation.subject === subject;
    const agrees = ({ value }: Expectation) =>
      value === 'toggle' ? changedSubjects.includes(subject) : value === said;
    const setting = expected.filter(({ expectations }) =>
      expectations.some((each) => isAbout(each) && !isInquiry(each)),
    );
    const [newest] = setting;
    const borneOut = setting.find(({ expectations }) => expectations.filter(isAbout).some(agrees));
    const asking = expected.find(({ expectations }) => expectations.filter(isAbout).some(isInquiry));
    if (newest && !verdicts.has(newest.id)) verdicts.set(newest.id, `The device answered: ${plainText(said, 200)}.`);
    for (const done of [borneOut, asking]) if (done) verdicts.set(done.id, null);
  }
  return [...verdicts].map(([id, objection]) => ({ id, objection }));
}
