import { EventProcessorHost, type EventProcessorHostOptions } from '../event-processor-host.js';
import { stepDecorator, StepTransport } from './step-transport.js';

/** In each, `@Ctx()` is the partition's context, and `@Payload()` the events, the timer, the error or the reason. */
export const OnEvents = (): MethodDecorator => stepDecorator('processEvents');
export const OnTimer = (): MethodDecorator => stepDecorator('processTimer');
export const OnOpen = (): MethodDecorator => stepDecorator('open');
export const OnError = (): MethodDecorator => stepDecorator('processError');
export const OnClose = (): MethodDecorator => stepDecorator('close');

/** Makes a Nest microservice's controller the processor of one consumer group. */
export class TidegateTransport extends StepTransport {
  constructor(private readonly options: EventProcessorHostOptions) {
    super();
  }

  protected start(): Promise<EventProcessorHost> {
    if (!this.has('processEvents')) throw new Error('No controller has a method marked @OnEvents().');
    const optional = (step: string) => (context: object, payload?: unknown) =>
      this.has(step) && this.call(step, context, payload);
    return new EventProcessorHost(this.options).register({
      open: optional('open'),
      processEvents: optional('processEvents'),
      ...(this.has('processTimer') && { processTimer: optional('processTimer') }),
      processError: optional('processError'),
      close: optional('close'),
    });
  }
}
