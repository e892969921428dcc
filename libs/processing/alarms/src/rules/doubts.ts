import { plural } from '#core/base';

const MOST_LACKING = 5;

export interface Lack {
  readonly name: string;
  readonly isOfTwin: boolean;
}

/** Notes the signs that a rule cannot do its work, since a rule that never fires looks like one with nothing to say. */
export interface Doubts {
  /** They hold for this condition only. */
  readonly when: string | undefined;
  hasDecided: boolean;
  /** It counts events only until the first one is decided. */
  undecided: number;
  /** The last of those lacked this field. */
  field?: string | undefined;
  /** These are a few devices, each with what its twin lacks. */
  lacking: [deviceId: string, member: string][];
}

export const noDoubts = (when: string | undefined): Doubts => ({ when, hasDecided: false, undecided: 0, lacking: [] });

/** Each of these says whether it has changed anything. */
export function noteDecided(doubts: Doubts, deviceId: string): boolean {
  const { hasDecided, lacking } = doubts;
  if (hasDecided && lacking.length === 0) return false;
  doubts.hasDecided = true;
  return forget(doubts, deviceId) || !hasDecided;
}

export function noteUndecided(doubts: Doubts, deviceId: string | undefined, lack: Lack | undefined): boolean {
  const { hasDecided, lacking } = doubts;
  if (deviceId === undefined || !lack?.isOfTwin) {
    if (!hasDecided) Object.assign(doubts, { undecided: doubts.undecided + 1, field: lack?.name });
    return !hasDecided;
  }
  const isNew = lacking.length < MOST_LACKING && lacking.every(([id]) => id !== deviceId);
  return isNew && lacking.push([deviceId, lack.name.replace(/^\$twin\.|\[\[|\]\]/gi, '')]) > 0;
}

export function forget(doubts: Doubts, deviceId: string): boolean {
  const place = doubts.lacking.findIndex(([id]) => id === deviceId);
  return place >= 0 && doubts.lacking.splice(place, 1).length > 0;
}

/** Takes those of all tasks of one rule. */
export function warningsOf(all: readonly Doubts[]): string[] {
  const undecided = all.reduce((count, doubts) => count + doubts.undecided, 0);
  const lacking = all.flatMap((doubts) => doubts.lacking).slice(0, MOST_LACKING);
  const field = all.find((doubts) => doubts.field)?.field;
  const advice = field ? `They have no field ${field}.` : 'Check the names and types of its fields.';
  const isBlind = undecided > 0 && lacking.length === 0 && !all.some(({ hasDecided }) => hasDecided);
  return [
    ...(isBlind ? [`It could judge none of ${plural(undecided, 'event')}. ${advice}`] : []),
    ...lacking.map(([id, member]) => `The device "${id}" is not watched, since its twin has no ${member}.`),
  ];
}
