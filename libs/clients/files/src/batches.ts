import type { HubLimits } from '#core/api';
import { exactJson } from '#core/base';

const MOST_ITEMS = 1000;

/** Cuts a list into the requests of a bulk route. Half the limit is left for what the caller wraps the items in. */
export function* batchesOf<Item>(
  items: readonly Item[],
  bodyOf: (item: Item) => unknown,
  { maxHttpBodyBytes }: HubLimits,
): Generator<Item[]> {
  let [batch, bytes] = [[] as Item[], 0];
  for (const item of items) {
    const size = Buffer.byteLength(exactJson(bodyOf(item)));
    if (batch.length === MOST_ITEMS || (batch.length > 0 && bytes + size > maxHttpBodyBytes / 2)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(item);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}
