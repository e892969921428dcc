import { getOrAdd, itemAt } from '#core/base';
import type { Outcome, ProcessorEffect } from '#streams/leases';

type Effect = Outcome<ProcessorEffect>['effects'][number];

/** This is an outcome on its way from a child process. Commands that are alike are sent once, since objects are slow. */
export interface PackedOutcome extends Omit<Outcome, 'effects'> {
  readonly distinct: readonly Effect[];
  /** These three have an item for each effect. Only a command has a device here. */
  readonly places: readonly number[];
  readonly deviceIds: readonly (string | undefined)[];
  readonly causes: readonly Effect['cause'][];
}

export function packOutcome({ effects, ...rest }: Outcome<ProcessorEffect>): PackedOutcome {
  const distinct: Effect[] = [];
  const placeByBody = new Map<Buffer, number>();
  const places = effects.map((effect) => {
    const add = () => distinct.push(effect) - 1;
    return effect.kind === 'command' ? getOrAdd(placeByBody, effect.body, add) : add();
  });
  const deviceIds = effects.map((effect) => (effect.kind === 'command' ? effect.deviceId : undefined));
  return { ...rest, distinct, places, deviceIds, causes: effects.map(({ cause }) => cause) };
}

export function unpackOutcome({ distinct, places, deviceIds, causes, ...rest }: PackedOutcome): Outcome {
  const effects = places.map((place, at) => {
    const effect = itemAt(distinct, place);
    return effect.kind === 'command' ? { ...effect, deviceId: deviceIds[at], cause: causes[at] } : effect;
  });
  return { ...rest, effects };
}
