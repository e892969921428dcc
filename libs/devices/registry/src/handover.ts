import { pause } from '#core/base';

/** A gateway that is frozen or cut off never hands a session over. */
const MOST_MS = 3000;
const LOOK_EVERY_MS = 20;

/** Waits for an older connection to store what it knows. `take` gives nothing while that holds on and it may wait. */
export async function afterHandover<Taken>(
  take: (mayWait: boolean) => Promise<Taken | undefined>,
): Promise<Taken | undefined> {
  const deadline = performance.now() + MOST_MS;
  for (; performance.now() < deadline; await pause(LOOK_EVERY_MS)) {
    const taken = await take(true);
    if (taken) return taken;
  }
  return take(false);
}
