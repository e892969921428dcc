import { EventProcessorHost, type HostOptions, type TaskDriver, type TaskHandler } from '#streams/leases';
import { stepDecorator, StepTransport } from './step-transport.js';

/** Marks a controller's method as a step of `TaskHandler` or `TaskDriver`. `@Ctx()` is the task, and `@Payload()` the input. */
export const OnTask = (step: keyof TaskHandler | keyof TaskDriver): MethodDecorator => stepDecorator(step);

/** The transport of the hub's own workers. */
export class ProcessorHostTransport extends StepTransport {
  constructor(private readonly options: Omit<HostOptions, 'handler'>) {
    super();
  }

  protected start(): EventProcessorHost {
    const driver: TaskDriver = { drive: (task) => this.call('drive', task) };
    const handler: TaskHandler = {
      open: (task, state) => this.call('open', task, state),
      process: (task, records) => this.call('process', task, records),
      warn: (task, problem) => this.call('warn', task, problem),
      close: (task, reason) => this.call('close', task, reason),
    };
    const chosen = this.has('drive') ? driver : handler;
    const missing = Object.keys(chosen).find((step) => !this.has(step));
    if (missing) throw new Error(`No controller has a method marked @OnTask('${missing}').`);
    const host = new EventProcessorHost({ ...this.options, handler: chosen });
    host.start();
    return host;
  }
}
