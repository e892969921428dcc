import { stepDecorator, StepTransport } from '#clients/sdk/step-transport';
import { EventProcessorHost, USUAL_BATCHES, type HostOptions, type TaskHandler } from '#streams/leases';

/** In a backlog, a checkpoint for every 1,000 events would cost more than the events. */
const BATCHES = { ...USUAL_BATCHES, most: 16_000, fetches: 2, reusesBytes: true };

/** Marks a controller's method as a step of `TaskHandler`. `@Ctx()` is the task, and `@Payload()` the input. */
export const OnTask = (step: keyof TaskHandler): MethodDecorator => stepDecorator(step);

/** Feeds this service's controller the tasks that it holds. */
export class WorkerTransport extends StepTransport {
  constructor(private readonly options: Omit<HostOptions, 'handler'>) {
    super();
  }

  protected start(): EventProcessorHost {
    const handler: TaskHandler = {
      open: (task, state) => this.call('open', task, state),
      process: (task, records) => this.call('process', task, records),
      fireTimers: (task, due) => this.call('fireTimers', task, due),
      warn: (task, problem) => this.call('warn', task, problem),
      close: (task, reason) => this.call('close', task, reason),
    };
    const host = new EventProcessorHost({ ...this.options, handler, batches: BATCHES });
    host.start();
    return host;
  }
}
