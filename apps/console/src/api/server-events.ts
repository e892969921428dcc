import { EventSourceParserStream, type EventSourceMessage } from 'eventsource-parser/stream';
import { must } from '#core/base';

/** Reads an answer of the type `text/event-stream`. */
export async function* serverEventsOf({ body }: Response): AsyncGenerator<EventSourceMessage> {
  const text = must(body, 'a stream of events is a body').pipeThrough(new TextDecoderStream());
  // Safari cannot iterate over a stream.
  const reader = text.pipeThrough(new EventSourceParserStream()).getReader();
  for (let next; !(next = await reader.read()).done;) yield next.value;
}
