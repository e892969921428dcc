import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { must } from '#core/base';

/** Gives the data of each server-sent event. The hub puts each on one line. */
export async function* dataOf(response: Response): AsyncGenerator<string> {
  for await (const line of createInterface(Readable.fromWeb(must(response.body, 'a stream of events is a body'))))
    if (line.startsWith('data: ')) yield line.slice('data: '.length);
}
