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

/**
 * Says what an answer means for the commands that were just sent, which come newest first.
 * Each value bears out one command at most, so one that was ignored is not done because its repeat was.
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
    const agrees = ({ value = said }: Expectation) =>
      value === 'toggle' ? changedSubjects.includes(subject) : value === said;
    const newest = expected.find(({ expectations }) => expectations.some(isAbout));
    const borneOut = expected.find(({ expectations }) => expectations.filter(isAbout).some(agrees));
    if (newest && !verdicts.has(newest.id)) verdicts.set(newest.id, `The device answered: ${plainText(said, 200)}.`);
    if (borneOut) verdicts.set(borneOut.id, null);
  }
  return [...verdicts].map(([id, objection]) => ({ id, objection }));
}
